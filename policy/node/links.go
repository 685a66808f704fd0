package node

import verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"

// identity is what a Node or a Machine says about which node it means. A cloud gives a name
// out again, even while the Machine of the last node of that name is still being deleted.
type identity struct{ name, uid, providerID string }

// contradicts says whether both have a uid, or both a provider id, and they differ.
func (a identity) contradicts(b identity) bool {
	return differ(a.uid, b.uid) || differ(a.providerID, b.providerID)
}

func differ(a, b string) bool { return a != "" && b != "" && a != b }

// link is the joint pool of the Machines that mean the same node.
type link struct {
	node identity
	pool pool
}

// links finds the Machines that count for a node.
type links struct {
	byIdentity map[identity]*link
	byName     map[string][]*link
}

func newLinks() links {
	return links{byIdentity: map[identity]*link{}, byName: map[string][]*link{}}
}

func (l links) add(machine *verdictv1.Machine, found pool) {
	node := identity{machine.GetNodeName(), machine.GetNodeUid(), machine.GetProviderId()}
	if node.name == "" {
		return
	}
	if known := l.byIdentity[node]; known != nil {
		known.pool.join(found)
		return
	}
	added := &link{node, found}
	l.byIdentity[node] = added
	l.byName[node.name] = append(l.byName[node.name], added)
}

// poolOf returns a node's pool, and the comparisons that it took to find.
func (l links) poolOf(node *verdictv1.Node) (found pool, comparisons int) {
	own := identity{node.GetName(), node.GetUid(), node.GetProviderId()}
	candidates := l.byName[own.name]
	for _, candidate := range candidates {
		if candidate.node.contradicts(own) {
			found.staleMachine = lowest(found.staleMachine, candidate.pool.machine)
		} else {
			found.join(candidate.pool)
		}
	}
	// The first is free, since its cost grows only with the size of the request.
	return found, max(0, len(candidates)-1)
}
