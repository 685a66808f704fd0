package scenarios

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"

	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/operator-verdict/verdict/test/internal/harness"
)

// user is an operator's identity on one API server.
type user struct {
	config     *rest.Config
	kubeconfig string
}

// user makes a new user that has the roles in some files of deploy/rbac, and no other.
// A Role that names no namespace is granted in those that the scenario serves.
func (s *scenario) user(on *apiServer, files ...string) user {
	name := s.name(unique("user"))
	for _, file := range files {
		text, err := os.ReadFile(harness.Path("deploy", "rbac", file+".yaml"))
		require.NoError(s, err)
		for document := range bytes.SplitSeq(text, []byte("\n---\n")) {
			var role rbacv1.Role
			require.NoError(s, yaml.UnmarshalStrict(document, &role))
			if s.onlyCoreEvents {
				role = withCoreEvents(role)
			}
			if role.Kind == "ClusterRole" || role.Namespace != "" {
				s.grant(on, name, role, role.Namespace)
				continue
			}
			for _, namespace := range s.served {
				s.grant(on, name, role, namespace)
			}
		}
	}

	on.signing.Lock()
	defer on.signing.Unlock()
	added, err := on.env.AddUser(envtest.User{Name: name, Groups: []string{"operators"}}, nil)
	require.NoError(s, err)
	text, err := added.KubeConfig()
	require.NoError(s, err)
	u := user{config: added.Config(), kubeconfig: filepath.Join(s.TempDir(), "kubeconfig")}
	u.config.QPS = -1 // As controller-runtime's GetConfig sets it.
	require.NoError(s, os.WriteFile(u.kubeconfig, text, 0o600))
	return u
}

// withCoreEvents renames the role too, since other scenarios share the stored one.
func withCoreEvents(role rbacv1.Role) rbacv1.Role {
	role.Name += "-core-events"
	for i, rule := range role.Rules {
		if rule.APIGroups[0] == "events.k8s.io" {
			role.Rules[i].APIGroups = []string{""}
		}
	}
	return role
}

// client reads straight from the API server.
func (s *scenario) client(as user) client.Client {
	c, err := client.New(as.config, client.Options{})
	require.NoError(s, err)
	return c
}

// grant returns once the API server honours the binding.
func (s *scenario) grant(on *apiServer, name string, role rbacv1.Role, namespace string) {
	roleMeta := metav1.ObjectMeta{Namespace: namespace, Name: role.Name}
	bindingMeta := metav1.ObjectMeta{Namespace: namespace, Name: name + "-" + role.Name}
	ref := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: role.Kind, Name: role.Name}
	subjects := []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: name}}
	var stored, binding client.Object
	if role.Kind == "ClusterRole" {
		stored = &rbacv1.ClusterRole{ObjectMeta: roleMeta, Rules: role.Rules}
		binding = &rbacv1.ClusterRoleBinding{ObjectMeta: bindingMeta, RoleRef: ref, Subjects: subjects}
	} else {
		stored = &rbacv1.Role{ObjectMeta: roleMeta, Rules: role.Rules}
		binding = &rbacv1.RoleBinding{ObjectMeta: bindingMeta, RoleRef: ref, Subjects: subjects}
	}
	require.NoError(s, client.IgnoreAlreadyExists(on.Create(s.Context(), stored)))
	require.NoError(s, on.Create(s.Context(), binding))

	rule := role.Rules[0]
	s.await("the binding of "+role.Name, func() bool {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: name,
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Namespace: namespace,
				Verb:      rule.Verbs[0],
				Group:     rule.APIGroups[0],
				Resource:  rule.Resources[0],
				Name:      cmp.Or(rule.ResourceNames...),
			},
		}}
		require.NoError(s, on.Create(s.Context(), review))
		return review.Status.Allowed
	})
}
