package clients

import (
	"context"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	eventsv1client "k8s.io/client-go/kubernetes/typed/events/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
)

// NewEventRecorder returns a recorder that works until ctx ends. It uses whichever of
// events.k8s.io and the core API the caller's Role allows. The scheme must know the
// typed objects that Events are about, and name is the reporting controller's.
func NewEventRecorder(
	ctx context.Context, config *rest.Config, scheme *runtime.Scheme, name string,
) (events.EventRecorder, error) {
	newer, err := eventsv1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	broadcaster := events.NewBroadcaster(&eitherSink{
		newer: &events.EventSinkImpl{Interface: newer},
		core:  coreSink{core},
	})
	if err := broadcaster.StartRecordingToSinkWithContext(ctx); err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, broadcaster.Shutdown)
	return broadcaster.NewRecorder(scheme, name), nil
}

// eitherSink writes through the API that last worked, and tries the other when that is forbidden.
type eitherSink struct {
	newer, core events.EventSink
	useCore     atomic.Bool
}

func (s *eitherSink) Create(ctx context.Context, event *eventsv1.Event) (*eventsv1.Event, error) {
	return s.write(func(to events.EventSink) (*eventsv1.Event, error) { return to.Create(ctx, event) })
}

func (s *eitherSink) Update(ctx context.Context, event *eventsv1.Event) (*eventsv1.Event, error) {
	return s.write(func(to events.EventSink) (*eventsv1.Event, error) { return to.Update(ctx, event) })
}

func (s *eitherSink) Patch(ctx context.Context, event *eventsv1.Event, patch []byte) (*eventsv1.Event, error) {
	return s.write(func(to events.EventSink) (*eventsv1.Event, error) { return to.Patch(ctx, event, patch) })
}

func (s *eitherSink) write(write func(events.EventSink) (*eventsv1.Event, error)) (*eventsv1.Event, error) {
	useCore := s.useCore.Load()
	first := s.newer
	second := s.core
	if useCore {
		first, second = second, first
	}
	event, err := write(first)
	if !apierrors.IsForbidden(err) {
		return event, err
	}
	event, err = write(second)
	if err == nil {
		s.useCore.Store(!useCore)
	}
	return event, err
}

// coreSink writes Events through the core API. Both APIs serve the same stored objects.
type coreSink struct{ api corev1client.EventsGetter }

func (s coreSink) Create(ctx context.Context, event *eventsv1.Event) (*eventsv1.Event, error) {
	_, err := s.api.Events(event.Namespace).Create(ctx, coreEvent(event), metav1.CreateOptions{})
	return event, err
}

func (s coreSink) Update(ctx context.Context, event *eventsv1.Event) (*eventsv1.Event, error) {
	_, err := s.api.Events(event.Namespace).Update(ctx, coreEvent(event), metav1.UpdateOptions{})
	return event, err
}

// Patch can pass the patch on, since it changes only the series, which both APIs spell alike.
func (s coreSink) Patch(ctx context.Context, event *eventsv1.Event, patch []byte) (*eventsv1.Event, error) {
	api := s.api.Events(event.Namespace)
	_, err := api.Patch(ctx, event.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
	return event, err
}

func coreEvent(event *eventsv1.Event) *corev1.Event {
	core := &corev1.Event{
		ObjectMeta:          event.ObjectMeta,
		InvolvedObject:      event.Regarding,
		Related:             event.Related,
		Type:                event.Type,
		Reason:              event.Reason,
		Action:              event.Action,
		Message:             event.Note,
		EventTime:           event.EventTime,
		ReportingController: event.ReportingController,
		ReportingInstance:   event.ReportingInstance,
	}
	if series := event.Series; series != nil {
		core.Series = &corev1.EventSeries{Count: series.Count, LastObservedTime: series.LastObservedTime}
	}
	return core
}
