package main

import (
	"bytes"
	"fmt"
)

// frame takes the width, the height, the margin and the bars.
const frame = `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" ` +
	`font-family="sans-serif" font-size="12" fill="#1f2328">
<rect width="%[1]d" height="%[2]d" fill="#fff"/>
<text x="%d" y="26" font-size="15" font-weight="bold">The server's CPU time per call, in µs (less is better)</text>
%s</svg>
`

// chart draws the CPU time per call as bars on one linear scale.
func chart(r *results) []byte {
	const (
		width   = 760
		margin  = 16
		barsAt  = 236
		longest = 460
		row     = 17
		gap     = 12
	)
	var most float64
	for _, c := range r.compared {
		for _, f := range c {
			most = max(most, f.CPUMicros)
		}
	}
	var body bytes.Buffer
	y := 44
	for decision, c := range r.compared {
		fmt.Fprintf(&body, `<text x="%d" y="%d" font-weight="bold">%s</text>`+"\n", margin, y+11, decision)
		for _, server := range servers {
			f, ok := c[server.name]
			if !ok {
				continue
			}
			length := f.CPUMicros / most * longest
			fmt.Fprintf(&body, `<text x="%d" y="%d" text-anchor="end">%s</text>`, barsAt-8, y+11, server.title)
			fmt.Fprintf(&body, `<rect x="%d" y="%d" width="%.1f" height="%d" fill="%s"/>`,
				barsAt, y, length, row-3, server.colour)
			fmt.Fprintf(&body, `<text x="%.1f" y="%d">%s</text>`+"\n", barsAt+length+6, y+11, whole(f.CPUMicros))
			y += row
		}
		y += gap
	}
	return fmt.Appendf(nil, frame, width, y, margin, &body)
}
