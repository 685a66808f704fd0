package rule

import (
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/policy/internal/setting"
)

// Rule is a decision as the engine sees it, whatever its types.
type Rule interface {
	// Method is the RPC that it answers.
	Method() *contract.Method
	// Specs describes its settings.
	Specs() []setting.Spec
	// Compile prepares it for a policy's base settings and each override's. It
	// fails if settings that are each valid contradict one another.
	Compile(base setting.Values, overrides []setting.Values) (Decider, error)
}

// Decider answers a request under the overrides with the given indexes.
type Decider func(request contract.Request, overrides []int) (contract.Response, error)

// Definition makes a Rule of a decision's policy type P.
type Definition[P any, Req contract.Request, Resp contract.Response] struct {
	Settings setting.Table[P]
	// Validate is optional.
	Validate func(P) error
	Decide   func(P, Req) (Resp, error)
}

// Method implements Rule.
func (Definition[P, Req, Resp]) Method() *contract.Method {
	var request Req
	return contract.For(request)
}

// Specs implements Rule.
func (d Definition[P, Req, Resp]) Specs() []setting.Spec { return d.Settings.Specs() }

// Compile implements Rule.
func (d Definition[P, Req, Resp]) Compile(base setting.Values, overrides []setting.Values) (Decider, error) {
	policy := d.Settings.Patch(base)(d.Settings.Default())
	if err := d.validate(policy); err != nil {
		return nil, err
	}
	patches := make([]func(P) P, len(overrides))
	for i, values := range overrides {
		patches[i] = d.Settings.Patch(values)
	}
	return func(request contract.Request, matched []int) (contract.Response, error) {
		effective := policy
		for _, i := range matched {
			effective = patches[i](effective)
		}
		return d.Decide(effective, request.(Req))
	}, nil
}

func (d Definition[P, Req, Resp]) validate(policy P) error {
	if d.Validate == nil {
		return nil
	}
	return d.Validate(policy)
}
