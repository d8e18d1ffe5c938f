package main

import (
	"fmt"
	"html"
	"math"
	"slices"
)

var colours = []string{"#e0a021", "#3b82c4", "#3f9d73", "#b5649b"}

// drawChart returns an SVG with a dot for each engine and query, on a logarithmic scale.
func drawChart(queries []query, all []series) []byte {
	const left, top, height, step = 56.0, 40.0, 220.0, 34.0
	low, high := math.Inf(1), math.Inf(-1)
	for _, s := range all {
		low, high = min(low, math.Floor(math.Log10(slices.Min(s.seconds)))), max(high, math.Floor(math.Log10(slices.Max(s.seconds)))+1)
	}
	width := max(left+step*float64(len(queries))+10, left+110*float64(len(all)))
	y := func(power float64) float64 { return top + height*(high-power)/(high-low) }
	x := func(i int) float64 { return left + step*(float64(i)+0.5) }

	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %.0f %.0f" font-family="sans-serif" font-size="11">
<rect width="100%%" height="100%%" fill="#fff"/>
`, width, top+height+30)
	for power := low; power <= high; power++ {
		svg = fmt.Appendf(svg, `<path d="M%.0f %.1fH%.0f" stroke="#ddd"/><text x="%.0f" y="%.1f" text-anchor="end">%g s</text>`+"\n",
			left, y(power), width-10, left-6, y(power)+4, math.Pow10(int(power)))
	}
	for i, q := range queries {
		svg = fmt.Appendf(svg, `<text x="%.0f" y="%.0f" text-anchor="middle">%s</text>`+"\n", x(i), top+height+18, html.EscapeString(q.name))
	}
	for k, s := range all {
		key := left + 110*float64(k)
		svg = fmt.Appendf(svg, `<g fill="%s"><circle cx="%.0f" cy="16" r="5"/><text x="%.0f" y="20" font-size="13" fill="#000">%s</text>`,
			colours[k%len(colours)], key+5, key+16, html.EscapeString(s.name))
		for i, seconds := range s.seconds {
			svg = fmt.Appendf(svg, `<circle cx="%.0f" cy="%.1f" r="4.5"/>`, x(i), y(math.Log10(seconds)))
		}
		svg = append(svg, "</g>\n"...)
	}
	return append(svg, "</svg>\n"...)
}
