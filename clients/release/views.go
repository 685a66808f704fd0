package release

import "github.com/operator-verdict/verdict/internal/object"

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
