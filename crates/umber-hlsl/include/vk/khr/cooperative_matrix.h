// Matrices whose components are spread over the threads of a scope: SPV_KHR_cooperative_matrix.
#pragma once

#if __SPIRV_MAJOR_VERSION__ == 1 && __SPIRV_MINOR_VERSION__ < 6
#error cooperative matrices need SPIR-V 1.6: pass -fspv-target-env=vulkan1.3
#endif

#include <vk/opcode_selector.h>
#include <vk/spirv.h>

namespace vk {
namespace khr {
namespace detail {

static const uint acquire = MemoryAccessNonPrivatePointerMask | MemoryAccessMakePointerVisibleMask;
static const uint release = MemoryAccessNonPrivatePointerMask | MemoryAccessMakePointerAvailableMask;

// OpCooperativeMatrixLoadKHR and OpCooperativeMatrixStoreKHR. A scope goes with acquire or release.
template <typename M, typename T> [[vk::ext_instruction(4457)]]
M load([[vk::ext_reference]] T first, uint layout, uint stride, [[vk::ext_literal]] uint access);
template <typename M, typename T> [[vk::ext_instruction(4457)]]
M load([[vk::ext_reference]] T first, uint layout, uint stride, [[vk::ext_literal]] uint access, uint scope);
template <typename M, typename P> [[vk::ext_instruction(4457)]]
M loadThrough(P pointer, uint layout, uint stride, [[vk::ext_literal]] uint access, uint scope);
template <typename T, typename M> [[vk::ext_instruction(4458)]]
void store([[vk::ext_reference]] T first, M value, uint layout, uint stride, [[vk::ext_literal]] uint access);
template <typename T, typename M> [[vk::ext_instruction(4458)]]
void store([[vk::ext_reference]] T first, M value, uint layout, uint stride, [[vk::ext_literal]] uint access, uint scope);
template <typename P, typename M> [[vk::ext_instruction(4458)]]
void storeThrough(P pointer, M value, uint layout, uint stride, [[vk::ext_literal]] uint access, uint scope);

// OpCooperativeMatrixMulAddKHR.
template <typename A, typename B, typename C> [[vk::ext_instruction(4459)]]
C multiplyAdd(A a, B b, C c, [[vk::ext_literal]] uint operands);

// An OpAccessChain to one of this thread's components, in a local variable.
template <typename T>
using LocalPointer = SpirvOpaqueType<32, Literal<integral_constant<uint, 7> >, T>;
template <typename P, typename M> [[vk::ext_instruction(65)]]
P component([[vk::ext_reference]] M whole, uint index);

} // namespace detail

template <typename ComponentType, Scope scope, uint rows, uint columns, CooperativeMatrixUse use>
class CooperativeMatrix {
  using SpirvMatrixType = SpirvOpaqueType<4456, ComponentType, integral_constant<uint, scope>,
      integral_constant<uint, rows>, integral_constant<uint, columns>, integral_constant<uint, use> >;
  using Arithmetic = util::ArithmeticSelector<ComponentType>;

  static const bool hasSignedIntegerComponentType =
      util::ComponentTraits<ComponentType>::isSigned && !util::ComponentTraits<ComponentType>::isFloat;

  // The capabilities are CooperativeMatrixKHR and VulkanMemoryModel.
  [[vk::ext_extension("SPV_KHR_cooperative_matrix"), vk::ext_capability(6022), vk::ext_capability(5345)]]
  SpirvMatrixType _matrix;

  static CooperativeMatrix Wrap(SpirvMatrixType value) {
    CooperativeMatrix wrapped;
    wrapped._matrix = value;
    return wrapped;
  }

  // OpCompositeConstruct and OpCooperativeMatrixLengthKHR.
  static CooperativeMatrix Splat(ComponentType value) { return Wrap(vk::__instruction<SpirvMatrixType, 80>(value)); }
  static uint GetLength() { return vk::__instruction<uint, 4460, SpirvMatrixType>(); }

  // OpLoad and OpStore. The index is below GetLength().
  ComponentType Get(uint index) {
    SpirvMatrixType whole = _matrix;
    return vk::__instruction<ComponentType, 61>(detail::component<detail::LocalPointer<ComponentType> >(whole, index));
  }
  void Set(ComponentType value, uint index) {
    SpirvMatrixType whole = _matrix;
    vk::__instruction<void, 62>(detail::component<detail::LocalPointer<ComponentType> >(whole, index), value);
    _matrix = whole;
  }

  template <typename To> CooperativeMatrix<To, scope, rows, columns, use> cast() {
    typedef CooperativeMatrix<To, scope, rows, columns, use> Result;
    return Result::Wrap(
        util::ConversionSelector<ComponentType, To>::template Convert<typename Result::SpirvMatrixType>(_matrix));
  }

  // These work on each component alone. Scaling is OpMatrixTimesScalar.
  CooperativeMatrix negate() { return Wrap(Arithmetic::Negate(_matrix)); }
  CooperativeMatrix operator+(CooperativeMatrix other) { return Wrap(Arithmetic::Add(_matrix, other._matrix)); }
  CooperativeMatrix operator-(CooperativeMatrix other) { return Wrap(Arithmetic::Sub(_matrix, other._matrix)); }
  CooperativeMatrix operator*(CooperativeMatrix other) { return Wrap(Arithmetic::Mul(_matrix, other._matrix)); }
  CooperativeMatrix operator/(CooperativeMatrix other) { return Wrap(Arithmetic::Div(_matrix, other._matrix)); }
  CooperativeMatrix operator*(ComponentType scale) {
    return Wrap(vk::__instruction<SpirvMatrixType, 143>(_matrix, scale));
  }

  // Loads and stores. `access` is a MemoryAccessMask, and `stride` counts elements of T.
  template <uint access, CooperativeMatrixLayout layout, typename T>
  static CooperativeMatrix Load(WorkgroupSpirvPointer<T> data, uint stride) {
    return Wrap(detail::loadThrough<SpirvMatrixType>(data, layout, stride, access | detail::acquire, ScopeWorkgroup));
  }
  template <uint access, CooperativeMatrixLayout layout, typename T>
  static CooperativeMatrix Load(StructuredBuffer<T> data, uint index, uint stride) {
    return Wrap(detail::load<SpirvMatrixType>(data[index], layout, stride, access));
  }
  template <uint access, CooperativeMatrixLayout layout, typename T>
  static CooperativeMatrix Load(RWStructuredBuffer<T> data, uint index, uint stride) {
    return Wrap(detail::load<SpirvMatrixType>(data[index], layout, stride, access));
  }
  template <uint access, CooperativeMatrixLayout layout, typename T>
  static CooperativeMatrix CoherentLoad(globallycoherent RWStructuredBuffer<T> data, uint index, uint stride) {
    return Wrap(detail::load<SpirvMatrixType>(data[index], layout, stride, access | detail::acquire, ScopeQueueFamily));
  }
  template <uint access, CooperativeMatrixLayout layout, typename T>
  void Store(WorkgroupSpirvPointer<T> data, uint stride) {
    detail::storeThrough(data, _matrix, layout, stride, access | detail::release, ScopeWorkgroup);
  }
  template <uint access, CooperativeMatrixLayout layout, typename T>
  void Store(RWStructuredBuffer<T> data, uint index, uint stride) {
    detail::store(data[index], _matrix, layout, stride, access);
  }
  template <uint access, CooperativeMatrixLayout layout, typename T>
  void CoherentStore(globallycoherent RWStructuredBuffer<T> data, uint index, uint stride) {
    detail::store(data[index], _matrix, layout, stride, access | detail::release, ScopeQueueFamily);
  }

  // The same without a MemoryAccessMask.
  template <CooperativeMatrixLayout layout, typename T>
  static CooperativeMatrix Load(WorkgroupSpirvPointer<T> data, uint stride) {
    return Load<0, layout, T>(data, stride);
  }
  template <CooperativeMatrixLayout layout, typename T>
  static CooperativeMatrix Load(StructuredBuffer<T> data, uint index, uint stride) {
    return Load<0, layout, T>(data, index, stride);
  }
  template <CooperativeMatrixLayout layout, typename T>
  static CooperativeMatrix Load(RWStructuredBuffer<T> data, uint index, uint stride) {
    return Load<0, layout, T>(data, index, stride);
  }
  template <CooperativeMatrixLayout layout, typename T>
  static CooperativeMatrix CoherentLoad(globallycoherent RWStructuredBuffer<T> data, uint index, uint stride) {
    return CoherentLoad<0, layout, T>(data, index, stride);
  }
  template <CooperativeMatrixLayout layout, typename T>
  void Store(WorkgroupSpirvPointer<T> data, uint stride) {
    Store<0, layout, T>(data, stride);
  }
  template <CooperativeMatrixLayout layout, typename T>
  void Store(RWStructuredBuffer<T> data, uint index, uint stride) {
    Store<0, layout, T>(data, index, stride);
  }
  template <CooperativeMatrixLayout layout, typename T>
  void CoherentStore(globallycoherent RWStructuredBuffer<T> data, uint index, uint stride) {
    CoherentStore<0, layout, T>(data, index, stride);
  }
};

template <typename T, Scope scope, uint rows, uint columns>
using CooperativeMatrixA = CooperativeMatrix<T, scope, rows, columns, CooperativeMatrixUseMatrixAKHR>;
template <typename T, Scope scope, uint rows, uint columns>
using CooperativeMatrixB = CooperativeMatrix<T, scope, rows, columns, CooperativeMatrixUseMatrixBKHR>;
template <typename T, Scope scope, uint rows, uint columns>
using CooperativeMatrixAccumulator = CooperativeMatrix<T, scope, rows, columns, CooperativeMatrixUseMatrixAccumulatorKHR>;

namespace detail {

// The four low bits of the operands say that each of the matrices has signed components.
template <uint operands, typename A, typename B, typename C> C accumulate(A a, B b, C c) {
  return C::Wrap(multiplyAdd(a._matrix, b._matrix, c._matrix, operands | (C::hasSignedIntegerComponentType ? 15 : 0)));
}

} // namespace detail

// a * b + c
template <typename T, Scope scope, uint rows, uint columns, uint inner>
CooperativeMatrixAccumulator<T, scope, rows, columns>
cooperativeMatrixMultiplyAdd(CooperativeMatrixA<T, scope, rows, inner> a, CooperativeMatrixB<T, scope, inner, columns> b,
                             CooperativeMatrixAccumulator<T, scope, rows, columns> c) {
  return detail::accumulate<CooperativeMatrixOperandsMaskNone>(a, b, c);
}

// a * b + c, where the sum saturates.
template <typename T, Scope scope, uint rows, uint columns, uint inner>
CooperativeMatrixAccumulator<T, scope, rows, columns>
cooperativeMatrixSaturatingMultiplyAdd(CooperativeMatrixA<T, scope, rows, inner> a,
                                       CooperativeMatrixB<T, scope, inner, columns> b,
                                       CooperativeMatrixAccumulator<T, scope, rows, columns> c) {
  return detail::accumulate<CooperativeMatrixOperandsSaturatingAccumulationKHRMask>(a, b, c);
}

} // namespace khr
} // namespace vk
