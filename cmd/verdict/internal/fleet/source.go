package fleet

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Source names a cluster.
type Source struct {
	// Kubeconfig is a file, or a list of files as in KUBECONFIG. If empty, it means the pod's own cluster.
	Kubeconfig string
	// Context, if empty, is the kubeconfig's current one.
	Context string
}

// orDefault fills in a missing kubeconfig. A pod's own cluster comes before KUBECONFIG, which
// pods often have for another program. ~/.kube/config is read only for a context that is named,
// so that a command that may write never lands in whichever cluster was used last.
func (s Source) orDefault() Source {
	inPod := os.Getenv("KUBERNETES_SERVICE_HOST") != ""
	if s.Kubeconfig != "" || inPod && s.Context == "" {
		return s
	}
	s.Kubeconfig = os.Getenv(clientcmd.RecommendedConfigPathEnvVar)
	if s.Kubeconfig == "" && s.Context != "" {
		s.Kubeconfig = clientcmd.RecommendedHomeFile
	}
	return s
}

// rules merges a list as kubectl does: the first file to set a value wins, and a missing file is skipped.
func (s Source) rules() *clientcmd.ClientConfigLoadingRules {
	files := filepath.SplitList(s.Kubeconfig)
	if _, err := os.Stat(s.Kubeconfig); err == nil || len(files) == 1 {
		return &clientcmd.ClientConfigLoadingRules{ExplicitPath: s.Kubeconfig}
	}
	return &clientcmd.ClientConfigLoadingRules{Precedence: files}
}

// hasPipe says whether one of its files can be read only once.
func (s Source) hasPipe() bool {
	return slices.ContainsFunc(s.rules().GetLoadingPrecedence(), func(file string) bool {
		info, err := os.Stat(file)
		return err == nil && !info.Mode().IsRegular()
	})
}

// loaded is what a Source said at one time.
type loaded struct {
	// config holds the contents of the certificate and key files, and not their names.
	config             *rest.Config
	context, namespace string
}

func (s Source) load() (loaded, error) {
	l, err := s.read()
	if err == nil {
		err = rest.LoadTLSFiles(l.config)
	}
	if err != nil && s.Kubeconfig != "" {
		return loaded{}, fmt.Errorf("kubeconfig %s: %w", s.Kubeconfig, err)
	}
	if err != nil {
		return loaded{}, err
	}
	l.config.CAFile = ""
	l.config.CertFile = ""
	l.config.KeyFile = ""
	return l, nil
}

// read uses the files alone. client-go's deferred loader would take an empty one to mean the pod's own cluster.
func (s Source) read() (loaded, error) {
	if s.Kubeconfig == "" {
		config, err := rest.InClusterConfig()
		if errors.Is(err, rest.ErrNotInCluster) {
			err = errors.New("this is not a pod, so --kubeconfig is required, or KUBECONFIG or --context")
		}
		return loaded{config: config}, err
	}
	rules := s.rules()
	raw, err := rules.Load()
	if err != nil {
		return loaded{}, err
	}
	if s.Context != "" {
		if raw.Contexts[s.Context] == nil {
			return loaded{}, fmt.Errorf("it has no context %q", s.Context)
		}
		raw.CurrentContext = s.Context
	}
	direct := clientcmd.NewNonInteractiveClientConfig(*raw, raw.CurrentContext, &clientcmd.ConfigOverrides{}, rules)
	config, err := direct.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return loaded{}, errors.New("it has no current context with a server")
	}
	if err != nil {
		return loaded{}, err
	}
	namespace, _, err := direct.Namespace()
	return loaded{config: config, context: raw.CurrentContext, namespace: namespace}, err
}
