package plan

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/plain"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/report"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/object"
)

// WriteText writes a table, with what would change under each row, and a total.
func (p Plan) WriteText(w io.Writer, explain bool) error {
	if len(p.Rows) == 0 {
		return nil
	}
	// Every cluster on another platform has two or three such rows.
	rows := slices.DeleteFunc(slices.Clone(p.Rows), func(row Row) bool { return !explain && row.Decision.GetReason() == "NotAzure" })
	table := [][4]string{{"SUBJECT", "ACTION", "REASON", "WHY"}}
	for _, row := range rows {
		d := row.Decision
		table = append(table, [4]string{report.SubjectOf(d).String(), contract.ActionName(d.GetAction()), d.GetReason(), plain.Text(d.GetMessage())})
	}
	if len(rows) == 0 {
		table = nil
	}
	var widths [3]int
	for _, cells := range table {
		for i := range widths {
			widths[i] = max(widths[i], len([]rune(cells[i])))
		}
	}

	out := bufio.NewWriter(w)
	for i, cells := range table {
		fmt.Fprintf(out, "%-*s  %-*s  %-*s  %s\n", widths[0], cells[0], widths[1], cells[1], widths[2], cells[2], cells[3])
		if i > 0 {
			for _, line := range rows[i-1].details() {
				fmt.Fprintln(out, "    "+line)
			}
		}
	}
	fmt.Fprintln(out, p.total(len(p.Rows)-len(rows)))
	return out.Flush()
}

func (row Row) details() []string {
	var lines []string
	if overrides := row.Policy.GetOverrides(); len(overrides) > 0 && row.Claim == nil {
		lines = append(lines, "overrides: "+plain.Text(strings.Join(overrides, ", ")))
	}
	if row.Claim != nil {
		lines = append(lines, "image: "+plain.Text(cmp.Or(row.Claim.ReleaseImage, "(none yet)")))
	}
	if row.After != nil {
		if row.Before == nil {
			lines = append(lines, "+ would be created")
		}
		for _, line := range object.Diff(row.Before, row.After) {
			lines = append(lines, "~ "+plain.Text(line))
		}
	}
	return append(lines, report.Trace(row.Decision)...)
}

func (p Plan) total(notShown int) string {
	counts := map[verdictv1.Action]int{}
	changed := 0
	for _, row := range p.Rows {
		counts[row.Decision.GetAction()]++
		if row.After != nil {
			changed++
		}
	}
	var parts []string
	for _, action := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[action], contract.ActionName(action)))
	}
	line := fmt.Sprintf("%s: %s; %s would change", plain.Count(len(p.Rows), "decision"), strings.Join(parts, ", "), plain.Count(changed, "object"))
	if notShown > 0 {
		line += fmt.Sprintf("; %s of clusters not on Azure not shown", plain.Count(notShown, "Secret"))
	}
	return line
}
