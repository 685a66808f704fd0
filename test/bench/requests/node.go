package requests

import (
	"fmt"
	"maps"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/contract"
)

// node is what the reconciler sends: one node, its Machine, and that one's MachineSet.
func (c cluster) node() contract.Request {
	request := c.guest(1, 1)
	switch c.IntN(20) {
	case 0:
		request.Machines = nil
		request.MachineSets = nil
	case 1, 2:
		request.Machines = nil
		request.MachineSets = nil
		request.Nodes[0].Labels["karpenter.sh/nodepool"] = "default"
	case 3:
		request.MachineSets = nil
	case 4:
		request.MachineSets[0].Selector.MatchExpressions = []*verdictv1.LabelRequirement{
			{Key: "hypershift.openshift.io/draining", Operator: c.pick("Exists", "DoesNotExist")},
		}
	}
	return request
}

// Guest returns one request about a whole guest cluster, as `verdict plan` sends it.
func Guest(nodes, sets int) *verdictv1.DecideNodeLabelsRequest {
	return newCluster(0).guest(nodes, sets)
}

func (c cluster) guest(nodes, sets int) *verdictv1.DecideNodeLabelsRequest {
	request := &verdictv1.DecideNodeLabelsRequest{Labels: c.labels(), ControlPlaneNamespace: c.namespace}
	for i := range sets {
		request.MachineSets = append(request.MachineSets, c.machineSet(fmt.Sprint(c.name, "-workers-", i)))
	}
	first := c.IntN(1 << 20)
	for i := range nodes {
		set := request.GetMachineSets()[i%sets]
		address := first + i
		name := fmt.Sprintf("ip-10-%d-%d-%d.ec2.internal", address>>16, address>>8&0xff, address&0xff)
		request.Nodes = append(request.Nodes, &verdictv1.Node{Name: name, Labels: c.nodeLabels(name)})
		request.Machines = append(request.Machines, &verdictv1.Machine{
			Name:     fmt.Sprintf("%s-%05x", set.GetName(), address),
			NodeName: name,
			Labels:   maps.Clone(set.GetSelector().GetMatchLabels()),
		})
	}
	return request
}

// machineSet upgrades in place one time in five.
func (c cluster) machineSet(pool string) *verdictv1.MachineSet {
	set := &verdictv1.MachineSet{
		Name: pool + "-" + c.hex(5),
		Selector: &verdictv1.LabelSelector{MatchLabels: map[string]string{
			"cluster.x-k8s.io/cluster-name":    c.infraID,
			"cluster.x-k8s.io/deployment-name": pool,
			"machine-template-hash":            c.hex(10),
		}},
		AnnotationKeys: []string{"hypershift.openshift.io/nodePool", "machinedeployment.clusters.x-k8s.io/revision"},
	}
	if c.oneIn(5) {
		set.AnnotationKeys[1] = "hypershift.openshift.io/nodePoolCurrentConfigVersion"
	}
	return set
}

func (c cluster) nodeLabels(name string) map[string]string {
	labels := map[string]string{
		"beta.kubernetes.io/arch":          "amd64",
		"beta.kubernetes.io/os":            "linux",
		"hypershift.openshift.io/nodePool": c.name + "-workers",
		"kubernetes.io/arch":               "amd64",
		"kubernetes.io/hostname":           name,
		"kubernetes.io/os":                 "linux",
		"node-role.kubernetes.io/worker":   "",
		"node.kubernetes.io/instance-type": c.pick("m6i.xlarge", "r6i.2xlarge"),
		"node.openshift.io/os_id":          "rhcos",
		"topology.kubernetes.io/region":    "us-east-1",
		"topology.kubernetes.io/zone":      c.pick("us-east-1a", "us-east-1b", "us-east-1c"),
	}
	if c.oneIn(2) {
		labels["hypershift.openshift.io/nodepool-globalps-enabled"] = "true"
	}
	return labels
}
