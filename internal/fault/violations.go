package fault

import (
	"fmt"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// A status travels in HTTP/2 trailers, which many clients limit to 8 KiB.
const (
	maxNamedInMessage = 5
	maxViolations     = 50
	maxDescription    = 200
)

// Violations collects what is wrong with a request, so that one error names it all.
type Violations struct {
	list  []*errdetails.BadRequest_FieldViolation
	total int
}

// Addf records a bad field, by its path in the request.
func (v *Violations) Addf(field, format string, args ...any) {
	v.total++
	if len(v.list) == maxViolations {
		return
	}
	description := Clip(fmt.Sprintf(format, args...), maxDescription)
	for _, known := range v.list {
		if known.GetField() == field && known.GetDescription() == description {
			v.total-- // Several pools can share one bad setting.
			return
		}
	}
	v.list = append(v.list, &errdetails.BadRequest_FieldViolation{Field: field, Description: description})
}

// Require records a field that is empty.
func (v *Violations) Require(field, value string) {
	if strings.TrimSpace(value) == "" {
		v.Addf(field, "is required")
	}
}

// Err returns INVALID_ARGUMENT with a BadRequest, or nil if nothing was recorded.
func (v *Violations) Err() error {
	if v.total == 0 {
		return nil
	}
	var named []string
	for _, violation := range v.list[:min(len(v.list), maxNamedInMessage)] {
		named = append(named, violation.GetField()+": "+violation.GetDescription())
	}
	if more := v.total - len(named); more > 0 {
		named = append(named, fmt.Sprintf("and %d more", more))
	}
	plain := status.New(codes.InvalidArgument, strings.Join(named, "; "))
	detailed, err := plain.WithDetails(&errdetails.BadRequest{FieldViolations: v.list})
	if err != nil {
		return plain.Err()
	}
	return detailed.Err()
}

// BadFields returns the violations that an error carries.
func BadFields(err error) []*errdetails.BadRequest_FieldViolation {
	for _, detail := range status.Convert(err).Details() {
		if bad, ok := detail.(*errdetails.BadRequest); ok {
			return bad.GetFieldViolations()
		}
	}
	return nil
}

// Clip shortens text to at most limit bytes of valid UTF-8, by cutting its middle:
// the end of a message usually says what to do.
func Clip(text string, limit int) string {
	if len(text) > limit {
		const gap = "..."
		half := (limit - len(gap)) / 2
		text = text[:half] + gap + text[len(text)-half:]
	}
	return strings.ToValidUTF8(text, "")
}
