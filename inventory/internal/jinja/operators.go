package jinja

import (
	"math"
	"math/big"
	"slices"
	"strings"
)

func overflow() *failure { return unsupported("an integer beyond 64 bits") }

func unary(op string, v any) any {
	if op == "not" {
		return !truthy(v)
	}
	sign := int64(1)
	if op == "-" {
		sign = -1
	}
	if n, ok := asInt(need(v)); ok {
		return multiply(sign, n)
	}
	if f, ok := v.(float64); ok {
		return float64(sign) * f
	}
	panic(failed("cannot apply unary %s to %s", op, typeName(v)))
}

func (e *evaluator) binary(op string, a, b any) any {
	if op == "~" {
		return e.concat(e.text(a), e.text(b))
	}
	if format, ok := a.(string); ok && op == "%" {
		return e.percentFormat(format, b)
	}
	if result, ok := arithmetic(op, need(a), need(b)); ok {
		return result
	}
	if result, ok := e.sequenceOperation(op, a, b); ok {
		return result
	}
	panic(failed("cannot apply %s to %s and %s", op, typeName(a), typeName(b)))
}

func (e *evaluator) concat(a, b string) string {
	e.reserve(1, len(a)+len(b))
	return a + b
}

func (e *evaluator) sequenceOperation(op string, a, b any) (any, bool) {
	if _, countFirst := asInt(a); countFirst && op == "*" {
		a, b = b, a
	}
	count, counted := asInt(b)
	count = max(count, 0)
	repeats, adds := op == "*" && counted, op == "+" && typeName(a) == typeName(b)
	if s, ok := a.(string); ok && repeats {
		return e.repeat(s, int(count)), true
	} else if ok && adds {
		return e.concat(s, b.(string)), true
	}
	items, ok := asSequence(a)
	if _, isRange := a.(intRange); isRange || !ok {
		return nil, false
	}
	if repeats {
		e.reserve(int(count), len(items)*itemBytes)
		return like(a, slices.Repeat(items, int(count))), true
	}
	if !adds {
		return nil, false
	}
	more, _ := asSequence(b)
	e.reserve(len(items)+len(more), itemBytes)
	return like(a, slices.Concat(items, more)), true
}

func (e *evaluator) repeat(s string, count int) string {
	e.reserve(count, len(s))
	return strings.Repeat(s, max(count, 0))
}

func arithmetic(op string, a, b any) (any, bool) {
	x, xNumber := asFloat(a)
	y, yNumber := asFloat(b)
	if !xNumber || !yNumber {
		return nil, false
	}
	if y == 0 && (op == "/" || op == "//" || op == "%") {
		panic(failed("division by zero"))
	}
	m, mInt := asInt(a)
	n, nInt := asInt(b)
	if mInt && nInt {
		return intArithmetic(op, m, n), true
	}
	return floatArithmetic(op, x, y), true
}

func intArithmetic(op string, a, b int64) any {
	switch op {
	case "+":
		if sum := a + b; (sum > a) == (b > 0) {
			return sum
		}
	case "-":
		if difference := a - b; (difference < a) == (b > 0) {
			return difference
		}
	case "*":
		return multiply(a, b)
	case "/":
		quotient, _ := new(big.Rat).SetFrac(big.NewInt(a), big.NewInt(b)).Float64()
		return math.Copysign(quotient, float64(a)/float64(b))
	case "//":
		if a != math.MinInt64 || b != -1 {
			quotient, _ := floorDivide(a, b)
			return quotient
		}
	case "%":
		_, remainder := floorDivide(a, b)
		return remainder
	case "**":
		return intPower(a, b)
	}
	panic(overflow())
}

func multiply(a, b int64) int64 {
	product := a * b
	if a != 0 && (product/a != b || a == -1 && b == math.MinInt64) {
		panic(overflow())
	}
	return product
}

func floorDivide(a, b int64) (quotient, remainder int64) {
	if a%b != 0 && (a < 0) != (b < 0) {
		return a/b - 1, a%b + b
	}
	return a / b, a % b
}

func intPower(base, exponent int64) any {
	if exponent < 0 {
		return floatPower(float64(base), float64(exponent))
	}
	result := int64(1)
	for ; exponent > 0; exponent /= 2 {
		if exponent%2 == 1 {
			result = multiply(result, base)
		}
		if exponent > 1 {
			base = multiply(base, base)
		}
	}
	return result
}

func floatArithmetic(op string, a, b float64) float64 {
	switch op {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	case "/":
		return a / b
	case "**":
		return floatPower(a, b)
	}
	remainder := math.Mod(a, b)
	quotient := math.Round((a - remainder) / b)
	if remainder != 0 && (remainder < 0) != (b < 0) {
		remainder, quotient = remainder+b, quotient-1
	}
	if op == "%" {
		return math.Copysign(remainder, b)
	}
	return math.Copysign(quotient, a/b)
}

// floatPower rounds correctly, as the C library under Python does and math.Pow does not.
func floatPower(base, exponent float64) float64 {
	const maxExponent = 64
	switch {
	case base == 0 && exponent < 0:
		panic(failed("division by zero"))
	case base == 0:
		return math.Pow(base, exponent)
	case exponent == 0.5 && base > 0:
		return math.Sqrt(base)
	case exponent != math.Trunc(exponent) || math.Abs(exponent) > maxExponent || !isFinite(base):
		panic(unsupported("a floating-point power other than 0.5 or a whole number up to %d", maxExponent))
	}
	exact := big.NewFloat(1).SetPrec(53 * maxExponent)
	for range int(math.Abs(exponent)) {
		exact.Mul(exact, big.NewFloat(base))
	}
	if exponent < 0 {
		exact.Quo(big.NewFloat(1), exact)
	}
	result, _ := exact.Float64()
	if !isFinite(result) {
		panic(failed("the power is too large"))
	}
	return result
}

func isFinite(f float64) bool { return !math.IsInf(f, 0) && !math.IsNaN(f) }
