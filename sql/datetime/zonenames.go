package datetime

import (
	"cmp"
	"strings"
)

// zoneNames gives, in capitals, the names that the pattern letter z reads. Each stands for a region, whatever the
// season, and for the one that Java picks: EST in July is four hours behind UTC, and IST is Iceland's.
var zoneNames = func() map[string]string {
	zones := map[string]string{}
	for region, names := range map[string]string{
		"America/New_York": "ET,EST,EDT,EASTERN STANDARD TIME,EASTERN DAYLIGHT TIME", "America/Chicago": "CT,CST,CDT,CENTRAL STANDARD TIME,CENTRAL DAYLIGHT TIME",
		"America/Denver": "MST,MDT,MOUNTAIN STANDARD TIME,MOUNTAIN DAYLIGHT TIME", "America/Los_Angeles": "PT,PST,PDT,PACIFIC STANDARD TIME,PACIFIC DAYLIGHT TIME",
		"America/Anchorage": "AKST,AKDT", "America/Halifax": "AST,ADT", "America/St_Johns": "NST,NDT", "Pacific/Honolulu": "HST",
		"America/Sao_Paulo": "BRT", "America/Argentina/Buenos_Aires": "ART", "America/Guayaquil": "ECT", "America/Rio_Branco": "ACST", //nolint:misspell // Ecuador's time
		"America/Punta_Arenas": "CLT", "Atlantic/South_Georgia": "GST", "Atlantic/Reykjavik": "IST",
		"UTC": "COORDINATED UNIVERSAL TIME", "GMT": "GREENWICH MEAN TIME", "CET": "CEST,CENTRAL EUROPEAN STANDARD TIME,CENTRAL EUROPEAN SUMMER TIME",
		"EET": "EEST", "WET": "WEST", "Europe/Moscow": "MSK,MT", "Africa/Johannesburg": "SAST", "Africa/Lagos": "WAT",
		"Asia/Tokyo": "JAPAN STANDARD TIME", "Asia/Seoul": "KST", "Asia/Hong_Kong": "HKT", "Asia/Singapore": "SGT", "Asia/Bangkok": "ICT",
		"Asia/Jakarta": "WIB", "Asia/Karachi": "PKT", "Asia/Kathmandu": "NPT", "Asia/Kolkata": "IDT",
		"Australia/Sydney": "AEST,AEDT", "Australia/Adelaide": "ACDT", "Australia/Perth": "AWST", "Pacific/Auckland": "NZST,NZDT",
		"Pacific/Bougainville": "BST", "Pacific/Guam": "CHST", "Pacific/Pago_Pago": "SST",
	} {
		for name := range strings.SplitSeq(names, ",") {
			zones[name] = region
		}
	}
	return zones
}()

// cutZoneName returns the id of the zone whose long or short name starts s, or else the first word, which may be an id.
func cutZoneName(s, word string, long bool) (id, rest string) {
	const end, longest = " TIME", 32
	capitals := strings.ToUpper(s[:min(len(s), longest)])
	if name, _, ended := strings.Cut(capitals, end); long && ended && zoneNames[name+end] != "" {
		return zoneNames[name+end], s[len(name+end):]
	}
	if id = word; len(word) <= len("UTC") {
		id = strings.ToUpper(word)
	}
	if !long {
		id = cmp.Or(zoneNames[strings.ToUpper(word)], id)
	}
	return id, s[len(word):]
}
