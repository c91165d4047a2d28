package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
)

// chart draws each race's ratio as a bar on a logarithmic axis, and its target as a tick. A miss is red, and says so.
func chart(results []result) []byte {
	const (
		top, pitch   = 56, 24
		left, length = 440.0, 330.0
		met, missed  = "#0072b2", "#d50000"
	)
	least, most := 1.0, 10.0
	for _, r := range results {
		if r.AtLeast > 0 {
			least, most = min(least, r.Ratio), max(most, r.Ratio, r.AtLeast)
		}
	}
	x := func(ratio float64) float64 { return left + length*math.Log(ratio/least)/math.Log(most/least) }
	bottom := top + pitch*len(results)

	var svg bytes.Buffer
	element := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	label := func(x float64, y int, anchor, fill, text string) {
		element(`<text x="%.0f" y="%d" text-anchor="%s" fill="%s">%s</text>`, x, y, anchor, fill, html.EscapeString(text))
	}
	element(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 940 %d" width="940" font-family="sans-serif" font-size="12">`, bottom+8)
	element(`<rect width="940" height="%d" fill="white"/>`, bottom+8)
	label(left, 20, "start", "black", "How many times as fast as the peer Bobbin is. A black tick is the target.")
	for _, ratio := range []float64{1, 2, 5, 10, 20, 50, 100, 200, 500} {
		if ratio <= most {
			element(`<path d="M%.1f %dV%d" stroke="#dddddd"/>`, x(ratio), top-6, bottom)
			label(x(ratio), top-12, "middle", "#555555", fmt.Sprint(ratio))
		}
	}
	for i, r := range results {
		y := top + pitch*i
		if r.AtLeast == 0 {
			label(10, y+13, "start", missed, r.Work)
			continue
		}
		fill, text := met, threeDigits(r.Ratio)
		if r.missed() {
			fill, text = missed, fmt.Sprintf("%s, short of %g", text, r.AtLeast)
		}
		label(10, y+13, "start", "black", r.Work)
		label(left-10, y+13, "end", "#555555", r.Theirs.Name)
		element(`<path d="M%.1f %dH%.1f" stroke="%s" stroke-width="14"/>`, x(1), y+9, x(r.Ratio), fill)
		element(`<path d="M%.1f %dv20" stroke="black" stroke-width="2"/>`, x(r.AtLeast), y-1)
		label(x(max(r.Ratio, r.AtLeast))+6, y+13, "start", fill, text)
	}
	element("</svg>")
	return svg.Bytes()
}
