// Arithmetic and conversions on any SPIR-V type, with the opcode that its component type needs.
#pragma once

namespace vk {
namespace util {

template <typename T> struct ComponentTraits {
  static const bool isFloat = T(1) / T(2) != T(0);
  static const bool isSigned = T(T(0) - T(1)) < T(0);
};

template <typename Component> struct ArithmeticSelector {
  // Each float opcode follows its integer one. Division has three: unsigned, signed, float.
  static const uint forFloats = ComponentTraits<Component>::isFloat ? 1 : 0;
  static const uint forSigned = ComponentTraits<Component>::isSigned ? 1 : 0;

  template <typename T> static T Negate(T a) { return vk::__instruction<T, 126 + forFloats>(a); }
  template <typename T> static T Add(T a, T b) { return vk::__instruction<T, 128 + forFloats>(a, b); }
  template <typename T> static T Sub(T a, T b) { return vk::__instruction<T, 130 + forFloats>(a, b); }
  template <typename T> static T Mul(T a, T b) { return vk::__instruction<T, 132 + forFloats>(a, b); }
  template <typename T> static T Div(T a, T b) {
    return vk::__instruction<T, 134 + forSigned + forFloats>(a, b);
  }
};

template <typename From, typename To> struct ConversionSelector {
  typedef ComponentTraits<From> Source;
  typedef ComponentTraits<To> Target;

  static const uint opcode =
      Source::isFloat && !Target::isFloat    ? (Target::isSigned ? 110 : 109) // ConvertFToS, ConvertFToU
      : !Source::isFloat && Target::isFloat  ? (Source::isSigned ? 111 : 112) // ConvertSToF, ConvertUToF
      : sizeof(From) == sizeof(To)           ? (Source::isSigned == Target::isSigned ? 83 : 124) // CopyObject, Bitcast
      : Source::isFloat                      ? 115  // FConvert
      : Source::isSigned || Target::isSigned ? 114  // SConvert
                                             : 113; // UConvert

  template <typename T, typename S> static T Convert(S a) { return vk::__instruction<T, opcode>(a); }
};

} // namespace util
} // namespace vk
