package release

import (
	"slices"
	"time"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/object"
)

const skipValidationAnnotation = "hypershift.openshift.io/skip-release-image-validation"

type classView struct {
	Metadata struct {
		Generation int64 `json:"generation"`
	} `json:"metadata"`
	Spec struct {
		Version string `json:"version"`
	} `json:"spec"`
	Status struct {
		Version      string          `json:"version"`
		ReleaseImage string          `json:"releaseImage"`
		Conditions   []conditionView `json:"conditions"`
	} `json:"status"`
}

// has says whether the class has a condition already. It ignores the message of a True one: an operator
// that words it otherwise would cause a needless difference, or a fight.
func (c classView) has(want *verdictv1.Condition) bool {
	return slices.ContainsFunc(c.Status.Conditions, func(have conditionView) bool {
		return have.Type == want.GetType() && have.Status == want.GetStatus() && have.Reason == want.GetReason() &&
			(have.Status == "True" || have.Message == want.GetMessage()) &&
			(c.Metadata.Generation == 0 || have.ObservedGeneration == c.Metadata.Generation)
	})
}

type conditionView struct {
	Type               string `json:"type"`
	Status             string `json:"status"`
	Reason             string `json:"reason"`
	Message            string `json:"message"`
	ObservedGeneration int64  `json:"observedGeneration"`
}

type claimView struct {
	Spec struct {
		NodeClassRef struct {
			Name string `json:"name"`
		} `json:"nodeClassRef"`
	} `json:"spec"`
}

type controlPlaneView struct {
	Metadata struct {
		Annotations map[string]string `json:"annotations"`
		Generation  int64             `json:"generation"`
	} `json:"metadata"`
	Spec struct {
		Channel       string `json:"channel"`
		ReleaseImage  string `json:"releaseImage"`
		UpdateService string `json:"updateService"`
		Networking    struct {
			NetworkType string `json:"networkType"`
		} `json:"networking"`
		Platform struct {
			Type string `json:"type"`
		} `json:"platform"`
	} `json:"spec"`
	Status struct {
		VersionStatus       versionStatusView `json:"versionStatus"`
		ControlPlaneVersion versionStatusView `json:"controlPlaneVersion"`
	} `json:"status"`
}

type releaseView struct {
	Version string `json:"version"`
	Image   string `json:"image"`
}

func (r releaseView) proto() *verdictv1.Release {
	if r == (releaseView{}) {
		return nil
	}
	return &verdictv1.Release{Version: r.Version, Image: r.Image}
}

type versionStatusView struct {
	ObservedGeneration int64       `json:"observedGeneration"`
	Desired            releaseView `json:"desired"`
	History            []struct {
		State          string      `json:"state"`
		Version        string      `json:"version"`
		Image          string      `json:"image"`
		StartedTime    object.Time `json:"startedTime"`
		CompletionTime object.Time `json:"completionTime"`
	} `json:"history"`
}

func (s versionStatusView) proto() *verdictv1.VersionStatus {
	if s.Desired == (releaseView{}) && len(s.History) == 0 {
		return nil
	}
	status := &verdictv1.VersionStatus{Desired: s.Desired.proto()}
	for _, entry := range s.History {
		status.History = append(status.History, &verdictv1.HistoryEntry{
			State:          entry.State,
			Version:        entry.Version,
			Image:          entry.Image,
			CompletionTime: entry.CompletionTime.Proto(),
		})
	}
	return status
}

// attemptTimes returns when each attempt since the last completed release started.
func (s versionStatusView) attemptTimes() []time.Time {
	var starts []time.Time
	for _, entry := range s.History {
		if entry.State == "Completed" {
			break
		}
		if !entry.StartedTime.IsZero() {
			starts = append(starts, entry.StartedTime.Time)
		}
	}
	return starts
}
