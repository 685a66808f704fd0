package rule

import verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"

// Trace records a rule's checks. A nil Trace records nothing, so a rule reads the
// same whether or not it was asked to explain itself.
type Trace struct {
	checks []*verdictv1.Check
}

// NewTrace returns nil unless explain is set.
func NewTrace(explain bool) *Trace {
	if !explain {
		return nil
	}
	return &Trace{}
}

// Check records whether a statement holds, with the values that it saw as
// alternating keys and values, and returns holds.
func (t *Trace) Check(statement string, holds bool, saw ...string) bool {
	if t != nil {
		check := &verdictv1.Check{Name: statement, Holds: holds}
		for i := 0; i+1 < len(saw); i += 2 {
			check.Values = append(check.Values, &verdictv1.KeyValue{Key: saw[i], Value: saw[i+1]})
		}
		t.checks = append(t.checks, check)
	}
	return holds
}

// Finish gives a decision its subject and the recorded checks.
func (t *Trace) Finish(d *verdictv1.Decision, subject *verdictv1.Subject) *verdictv1.Decision {
	d.Subject = subject
	if t != nil {
		d.Trace = t.checks
	}
	return d
}
