// Package text holds the functions of strings and binary values.
package text

import (
	"math"
	"slices"
	"strings"

	fn "skep/exec/function"
	"skep/sql/plan"
	"skep/sql/types"
)

// Functions returns the family's table.
func Functions() []fn.Def {
	return slices.Concat([]fn.Def{
		fn.Func("length len char_length character_length", orBinary(fn.Map1(length), fn.Map1(byteLength[fn.Binary]))),
		fn.Func("octet_length", orBinary(fn.Map1(byteLength[string]), fn.Map1(byteLength[fn.Binary]))),
		fn.Func("bit_length", fn.Rewrite(1, bitLength)),
		fn.Func("substring substr", fn.Optional(substring, 2, plan.Int(math.MaxInt32))),
		fn.Func("left", fn.Rewrite(2, left)),
		fn.Func("right", fn.Map2(right)),
		fn.Func("substring_index", searching(fn.Map3(substringIndex), searcher.substringIndex)),
		fn.Func("overlay", fn.Optional(overlay, 3, plan.Int(-1))),
		fn.Func("upper ucase", fn.Safe(fn.Append1(upper))),
		fn.Func("lower lcase", fn.Safe(fn.Append1(lower))),
		fn.Func("initcap", fn.Safe(fn.Append1(initCap))),
		fn.Func("trim", trim("BOTH", strings.Trim)),
		fn.Func("ltrim", trim("LEADING", strings.TrimLeft)),
		fn.Func("rtrim", trim("TRAILING", strings.TrimRight)),
		fn.Func("btrim", btrim),
		fn.Func("lpad", pad(true)),
		fn.Func("rpad", pad(false)),
		fn.Func("repeat", fn.Append2(repeat)),
		fn.Func("space", fn.Append1(func(dst []byte, n int32) ([]byte, error) { return repeat(dst, " ", n) })),
		fn.Func("replace", fn.Optional(searching(fn.Append3(replace), searcher.replace), 2, plan.String(""))),
		fn.Func("translate", fn.Safe(searching(fn.Append3(translate), searcher.translate))),
		fn.Func("concat ||", concat).Shown("concat"),
		fn.Func("concat_ws", concatWith),
		fn.Func("elt", elt),
		fn.Func("instr", searching(fn.Map2(func(s, sub string) int32 { return locate(sub, s, 1) }), searcher.instr)),
		fn.Func("locate position", fn.Optional(searching(locateFrom(locate), searcher.locate), 2, plan.Int(1))),
		fn.Func("find_in_set", findInSetOf),
		fn.Func("contains", searching(contains, searcher.contains)),
		fn.Func("startswith", searching(search(strings.HasPrefix), searcher.startsWith)),
		fn.Func("endswith", searching(search(strings.HasSuffix), searcher.endsWith)),
		fn.Func("split_part", searching(fn.Try3(splitPart), searcher.splitPart)),
		fn.Func("ascii", fn.Map1(firstCodePoint)),
		fn.Func("chr char", fn.Map1(character)),
		fn.Func("levenshtein", levenshtein),
		fn.Func("sentences", sentences),
		fn.Contextual("collate collation"),
		fn.Func("soundex", fn.OnlyText(0, fn.Map1(soundex))),
		fn.Func("luhn_check", fn.Map1(luhn)),
		fn.Func("quote", fn.Map1(func(s string) string { return "'" + strings.ReplaceAll(s, "'", `\'`) + "'" })),
		fn.Func("mask", fn.Optional(fn.OnlyText(0, mask), 1, plan.String("X"), plan.String("x"), plan.String("n"), plan.Null(types.String))).
			Named("str", "upperChar", "lowerChar", "digitChar", "otherChar"),
		fn.Func("like", like),
		fn.Func("ilike", ilike),
		fn.Operator("#char", fn.Append2(writeChar)),
		fn.Operator("#varchar", fn.Try2(writeVarchar)),
	})
}

// orBinary picks the second binder for a BINARY first argument.
func orBinary(text, binary fn.Binder) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		if c.Is(0, types.KindBinary) {
			return binary(c)
		}
		return text(c)
	}
}
