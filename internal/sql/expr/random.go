package expr

import (
	"math"
	"math/rand/v2"
	"sync"

	"pgweir/internal/sql/value"
)

var randoms = []declaration{
	declareReal0("RAND", rand.Float64).asVolatile(),
	declare("RAND", takes(value.DoubleType, integer), seeded(func(r *javaRandom, _ []value.Value) value.Value {
		return value.Float(r.float())
	})).asVolatile(),
	declare("RAND_INTEGER", takes(value.IntType, integer), typed(randomInteger)).asVolatile(),
	declare("RAND_INTEGER", takes(value.IntType, integer, integer), seeded(func(r *javaRandom, args []value.Value) value.Value {
		return value.Int(r.below(args[1].Int()))
	})).asVolatile(),
}

func randomInteger(_ *Env, e *Expr, args []value.Value) (value.Value, error) {
	if args[0].Int() <= 0 {
		return value.Null, overflow(e, args...)
	}
	return value.Int(rand.Int64N(args[0].Int())), nil
}

// seeded compiles a function whose first argument is a seed, and whose second is any bound. As
// in Flink, a constant seed starts one sequence, and any other gives each row its first number.
func seeded(draw func(r *javaRandom, args []value.Value) value.Value) compiler {
	return func(e *Expr, args []Eval) (Eval, error) {
		var mutex sync.Mutex
		sequence := newJavaRandom(e.Args[0].Value.Int())
		return onAll(e, args, false, func(_ *Env, v []value.Value) (value.Value, error) {
			if len(v) > 1 && v[1].Int() <= 0 {
				return value.Null, overflow(e, v...)
			}
			if !e.Args[0].isLiteral() {
				return draw(newJavaRandom(v[0].Int()), v), nil
			}
			mutex.Lock()
			defer mutex.Unlock()
			return draw(sequence, v), nil
		}), nil
	}
}

// javaRandom is the linear congruential generator that java.util.Random specifies.
type javaRandom struct{ state int64 }

const (
	javaMultiplier = 0x5DEECE66D
	javaIncrement  = 11
	javaStateBits  = 48
)

func newJavaRandom(seed int64) *javaRandom { return &javaRandom{seed ^ javaMultiplier} }

func (r *javaRandom) bits(n int) int64 {
	r.state = (r.state*javaMultiplier + javaIncrement) & (1<<javaStateBits - 1)
	return r.state >> (javaStateBits - n)
}

func (r *javaRandom) float() float64 {
	const highBits, lowBits = 26, 27
	high := r.bits(highBits)
	return float64(high<<lowBits+r.bits(lowBits)) / (1 << (highBits + lowBits))
}

func (r *javaRandom) below(bound int64) int64 {
	const intBits = 31
	if isPowerOfTwo := bound&(bound-1) == 0; isPowerOfTwo {
		return bound * r.bits(intBits) >> intBits
	}
	for {
		// A draw from the last, incomplete run of bound numbers would favour the small ones.
		if n := r.bits(intBits); n-n%bound+bound-1 <= math.MaxInt32 {
			return n % bound
		}
	}
}
