#include "float_shim.h"

#include <cmath>
#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/APSInt.h>

using namespace llvm;

namespace {
const fltSemantics &semantics(unsigned format) {
    const fltSemantics *all[] = {&APFloat::IEEEhalf(), &APFloat::BFloat(), &APFloat::IEEEsingle(),
                                 &APFloat::IEEEdouble(), &APFloat::IEEEquad()};
    return *all[format];
}

APInt integer(Word value, unsigned width) {
    return APInt(128, {uint64_t(value), uint64_t(value >> 64)}).trunc(width);
}

Word word(const APInt &value) {
    const APInt wide = value.zext(128);
    return Word(wide.extractBitsAsZExtValue(64, 64)) << 64 | wide.extractBitsAsZExtValue(64, 0);
}
} // namespace

Word shim_float(FloatOp op, unsigned integer_width, const Word *args) {
    const auto operand = [&](int i) {
        return APFloat(semantics(op.from), integer(args[i], format_width(op.from)));
    };
    const auto rounding = static_cast<RoundingMode>(op.rounding);
    APFloat x = operand(0);
    bool ignored = false;
    switch (static_cast<FloatAction>(op.action)) {
    case FLOAT_ADD:
        x.add(operand(1), rounding);
        break;
    case FLOAT_MUL:
        x.multiply(operand(1), rounding);
        break;
    case FLOAT_DIV:
        x.divide(operand(1), rounding);
        break;
    case FLOAT_REM:
        x.mod(operand(1));
        break;
    case FLOAT_FMA:
        x.fusedMultiplyAdd(operand(1), operand(2), rounding);
        break;
    case FLOAT_ROUND:
        x.roundToIntegral(rounding);
        break;
    case FLOAT_SQRT:
        /* A double has over twice the digits of the narrower formats, so rounding twice is safe. */
        x = APFloat(std::sqrt(x.convertToDouble()));
        [[fallthrough]];
    case FLOAT_CONVERT:
        x.convert(semantics(op.to), rounding, &ignored);
        break;
    case FLOAT_FROM_SIGNED:
    case FLOAT_FROM_UNSIGNED:
        x.convertFromAPInt(integer(args[0], integer_width), op.action == FLOAT_FROM_SIGNED,
                           rounding);
        break;
    case FLOAT_TO_SIGNED:
    case FLOAT_TO_UNSIGNED: {
        APSInt result(integer_width, op.action == FLOAT_TO_UNSIGNED);
        x.convertToInteger(result, rounding, &ignored);
        return word(result);
    }
    }
    return x.isNaN() ? format_infinity(op.to) | format_quiet_bit(op.to) : word(x.bitcastToAPInt());
}
