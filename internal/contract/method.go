// Package contract describes the verdict.v1 API to code that treats all
// decisions alike. It reads the generated descriptors, so a new service needs no
// entry here.
package contract

import (
	"iter"
	"reflect"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/wire"
)

// IDHeader is the response header that carries a call's id in the decision log.
const IDHeader = "verdict-decision-id"

// Request is what every decision's request has.
type Request interface {
	proto.Message
	GetLabels() map[string]string
	GetExplain() bool
}

// Response is what every decision's response has.
type Response interface {
	proto.Message
	GetPolicy() *verdictv1.PolicyInfo
}

// Method is one decision's RPC.
type Method struct {
	Decision string // such as "node"
	Service  string // such as "verdict.v1.NodeService"
	Name     string // such as "DecideNodeLabels"
	Path     string // as gRPC names it: "/verdict.v1.NodeService/DecideNodeLabels"
	File     string // the proto file that declares it

	RequestLayout, ResponseLayout *wire.Layout

	// The generated structs. Package reflect reaches into them at a fraction of protoreflect's cost.
	request, response reflect.Type
	policy            int   // the index of a field of the response
	decisions         []int // those of its lists of parts
}

var methods = readMethods()

// Methods returns every decision's RPC, sorted by decision.
func Methods() []*Method { return methods }

// Find returns the method with a gRPC path, or nil.
func Find(path string) *Method {
	for _, m := range methods {
		if m.Path == path {
			return m
		}
	}
	return nil
}

// For returns the method that takes a request, or nil.
func For(request proto.Message) *Method {
	pointer := reflect.TypeOf(request)
	for _, m := range methods {
		if reflect.PointerTo(m.request) == pointer {
			return m
		}
	}
	return nil
}

// NewRequest returns an empty request.
func (m *Method) NewRequest() Request { return reflect.New(m.request).Interface().(Request) }

// NewResponse returns an empty response.
func (m *Method) NewResponse() Response { return reflect.New(m.response).Interface().(Response) }

// SetPolicy records in a response which policy gave it.
func (m *Method) SetPolicy(response Response, info *verdictv1.PolicyInfo) {
	reflect.ValueOf(response).Elem().Field(m.policy).Set(reflect.ValueOf(info))
}

// Part is a message that holds a Decision: a response, or an item of one of its lists.
type Part interface {
	proto.Message
	GetDecision() *verdictv1.Decision
}

// Parts yields each part of a response.
func (m *Method) Parts(response Response) iter.Seq[Part] {
	return func(yield func(Part) bool) {
		if whole, ok := response.(Part); ok && !yield(whole) {
			return
		}
		fields := reflect.ValueOf(response).Elem()
		if !fields.IsValid() {
			return
		}
		for _, field := range m.decisions {
			list := fields.Field(field)
			for i := range list.Len() {
				if !yield(list.Index(i).Interface().(Part)) {
					return
				}
			}
		}
	}
}

// ClearLists takes the lists of parts out of a response.
func (m *Method) ClearLists(response Response) {
	for _, field := range m.decisions {
		reflect.ValueOf(response).Elem().Field(field).SetZero()
	}
}

// ActionName returns an action as people write it, such as "APPLY".
func ActionName(action verdictv1.Action) string {
	return strings.TrimPrefix(action.String(), "ACTION_")
}

func readMethods() []*Method {
	var found []*Method
	pkg := verdictv1.File_verdict_v1_decision_proto.Package()
	protoregistry.GlobalFiles.RangeFilesByPackage(pkg, func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			rpcs := file.Services().Get(i).Methods()
			for j := range rpcs.Len() {
				found = append(found, newMethod(rpcs.Get(j)))
			}
		}
		return true
	})
	slices.SortFunc(found, func(a, b *Method) int { return strings.Compare(a.Path, b.Path) })
	return found
}

func newMethod(rpc protoreflect.MethodDescriptor) *Method {
	service := rpc.Parent()
	m := &Method{
		Decision:       strings.ToLower(strings.TrimSuffix(string(service.Name()), "Service")),
		Service:        string(service.FullName()),
		Name:           string(rpc.Name()),
		Path:           "/" + string(service.FullName()) + "/" + string(rpc.Name()),
		File:           rpc.ParentFile().Path(),
		request:        wire.StructOf(rpc.Input()),
		response:       wire.StructOf(rpc.Output()),
		RequestLayout:  wire.NewLayout(rpc.Input()),
		ResponseLayout: wire.NewLayout(rpc.Output()),
		policy:         wire.StructIndex(rpc.Output().Fields().ByName("policy")),
	}
	fields := rpc.Output().Fields()
	for i := range fields.Len() {
		if f := fields.Get(i); f.IsList() && f.Message() != nil && f.Message().Fields().ByName("decision") != nil {
			m.decisions = append(m.decisions, wire.StructIndex(f))
		}
	}
	return m
}
