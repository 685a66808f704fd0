package plan

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/decisions"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/terminal"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/object"
)

// writeText writes a table, with what would change under each row, and a total.
func writeText(w io.Writer, all []decisions.Row, explain bool) error {
	if len(all) == 0 {
		return nil
	}
	// Every cluster on another platform has two or three such rows, which would drown the others.
	rows := slices.DeleteFunc(slices.Clone(all), func(row decisions.Row) bool { return row.OffAzure && !explain })
	out := bufio.NewWriter(w)
	if len(rows) > 0 {
		lines := tableLines(rows)
		fmt.Fprintln(out, lines[0])
		for i, row := range rows {
			fmt.Fprintln(out, lines[i+1])
			for _, line := range details(row) {
				fmt.Fprintln(out, "    "+line)
			}
		}
	}
	fmt.Fprintln(out, total(all, len(all)-len(rows)))
	return out.Flush()
}

// tableLines returns the header and a line for each row, in aligned columns.
func tableLines(rows []decisions.Row) []string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SUBJECT\tACTION\tREASON\tWHY")
	for _, row := range rows {
		d := row.Decision
		action := contract.ActionName(d.GetAction())
		why := terminal.Text(d.GetMessage())
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", terminal.SubjectOf(d), action, d.GetReason(), why)
	}
	_ = table.Flush() // A Builder cannot fail.
	return strings.Split(text.String(), "\n")
}

func details(row decisions.Row) []string {
	var lines []string
	if overrides := row.Policy.GetOverrides(); len(overrides) > 0 && row.Claim == nil {
		lines = append(lines, "overrides: "+terminal.Text(strings.Join(overrides, ", ")))
	}
	if row.Claim != nil {
		lines = append(lines, "image: "+terminal.Text(cmp.Or(row.Claim.ReleaseImage, "(none yet)")))
	}
	if row.After != nil {
		if row.Before == nil {
			lines = append(lines, "+ would be created")
		}
		for _, line := range diff(row) {
			lines = append(lines, "~ "+terminal.Text(line))
		}
	}
	return append(lines, terminal.Trace(row.Decision)...)
}

func diff(row decisions.Row) []string {
	if isSecret(row.After) {
		return secretDiff(row)
	}
	return object.Diff(row.Before, row.After)
}

func total(rows []decisions.Row, notShown int) string {
	counts := map[verdictv1.Action]int{}
	changed := 0
	for _, row := range rows {
		counts[row.Decision.GetAction()]++
		if row.After != nil {
			changed++
		}
	}
	var parts []string
	for _, action := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[action], contract.ActionName(action)))
	}
	line := fmt.Sprintf("%s: %s; %s would change",
		terminal.Count(len(rows), "decision"), strings.Join(parts, ", "), terminal.Count(changed, "object"))
	if notShown > 0 {
		line += fmt.Sprintf("; %s of clusters not on Azure not shown", terminal.Count(notShown, "Secret"))
	}
	return line
}
