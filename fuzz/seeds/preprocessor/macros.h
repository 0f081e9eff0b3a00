#ifndef ONCE
#define ONCE 1
#define JOIN(a, b) a##b
#define TEXT(...) #__VA_ARGS__
#define CALL(f, ...) f(0, ##__VA_ARGS__) \
    JOIN(x, __LINE__)
#define SELF SELF + CALL
#include "self.h"
#if defined(ONCE) && (1 << 3) / 2 > 0x1u % 3 ? -1 : ~0 // a comment
CALL(JOIN, 1) TEXT("a\n", 'b') SELF(TEXT, __FILE__)
#elif __has_include(<self.h>) || UNKNOWN
#error never /* a comment */
#else
#line 40 "other"
#endif
#undef JOIN
#pragma dxc diagnostic ignored "-Wconversion"
#extension GL_EXT_scalar_block_layout : enable
_Pragma("once") __COUNTER__ 1.5e+3f
#endif
