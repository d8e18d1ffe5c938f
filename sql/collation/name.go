package collation

import (
	"slices"
	"strings"

	"skep/sql/sqlerr"
)

// The collations that are not a language's.
const (
	Binary    = "UTF8_BINARY"
	Lowercase = "UTF8_LCASE"
	Unicode   = "UNICODE"
	// Indeterminate is that of a string made from others whose collations differ. Spark spells it so.
	Indeterminate = "null"
)

// locales are the languages whose rules golang.org/x/text has, or that need none beyond Unicode's.
var locales = strings.Fields(`af ar as be bg bn bs ca cs cy de de_AUT dz ee el en en_USA eo es et fa fa_AFG ff fi fil fo fr fr_CAN ga gu ha
	he he_ISR hi hr hu hy id id_IDN ig is it ka kl km kn ko kok lb ln lt mk ml mr ms my nb nb_NOR nl nn no nso om
	or pa pa_Guru pa_Guru_IND pl ps pt ro ru se si sk sl sq sr sr_Cyrl sr_Cyrl_BIH sr_Cyrl_MNE sr_Cyrl_SRB sr_Latn
	sr_Latn_BIH sr_Latn_SRB st sv sw ta te tn to tr uk ur vi xh yo zh zh_Hans zh_Hans_CHN zh_Hans_SGP zh_Hant
	zh_Hant_HKG zh_Hant_MAC zh_Hant_TWN zu`)

// missingLocales are Spark's others, for which it has no rules or outdated ones.
var missingLocales = strings.Fields(`am ar_SAU az bo br bs_Cyrl ceb chr da dsb ff_Adlm fy gl haw hsb ja kk ku ky lij lkt lo lv mn mt ne
	sa smn th tk ug uz wae wo yi`)

// Spec is a collation's name, taken apart.
type Spec struct {
	Base                      string // Binary, Lowercase, Unicode or a locale
	IgnoreCase, IgnoreAccents bool
	Trim                      bool // trailing spaces do not count
}

// String returns the name as Spark spells it.
func (s Spec) String() string {
	name := s.Base
	if s.IgnoreCase && s.Base != Lowercase {
		name += "_CI"
	}
	if s.IgnoreAccents {
		name += "_AI"
	}
	if s.Trim {
		name += "_RTRIM"
	}
	return name
}

// Linguistic reports whether the order is the Unicode Collation Algorithm's, and not that of code points.
func (s Spec) Linguistic() bool { return s.Base != Binary && s.Base != Lowercase }

// Parse reads a name in any letter case.
func Parse(name string) (Spec, error) {
	var spec Spec
	parts, given := strings.Split(strings.ToUpper(name), "_"), map[byte]bool{}
	for ; len(parts) > 1; parts = parts[:len(parts)-1] {
		last := parts[len(parts)-1]
		if !slices.Contains([]string{"CS", "CI", "AS", "AI", "RTRIM"}, last) || given[last[0]] {
			break
		}
		given[last[0]] = true
		spec.IgnoreCase, spec.IgnoreAccents = spec.IgnoreCase || last == "CI", spec.IgnoreAccents || last == "AI"
	}
	spec.Trim, spec.Base = given['R'], strings.Join(parts, "_")
	isBase := func(locale string) bool { return strings.EqualFold(locale, spec.Base) }
	switch i := slices.IndexFunc(locales, isBase); {
	case i >= 0:
		spec.Base = locales[i]
	case spec.Base == Unicode:
	case !spec.Linguistic() && !given['C'] && !given['A']:
		spec.IgnoreCase = spec.Base == Lowercase
	case slices.ContainsFunc(missingLocales, isBase):
		return spec, sqlerr.Unsupported("the collation %s; SELECT * FROM collations() lists those that it has", name)
	default:
		return spec, sqlerr.CollationInvalidName.Errorf("There is no collation %s. Try UTF8_LCASE or UNICODE_CI; SELECT * FROM collations() lists all.", name)
	}
	return spec, nil
}

// All lists the collations.
func All() (all []Spec) {
	for _, trim := range []bool{false, true} {
		all = append(all, Spec{Base: Binary, Trim: trim}, Spec{Base: Lowercase, IgnoreCase: true, Trim: trim})
	}
	for _, base := range append([]string{Unicode}, locales...) {
		for flags := range 8 {
			all = append(all, Spec{Base: base, IgnoreCase: flags&4 != 0, IgnoreAccents: flags&2 != 0, Trim: flags&1 != 0})
		}
	}
	return all
}
