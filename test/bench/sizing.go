package main

import "math"

// What the sizing assumes. The page prints all of it.
const (
	// A reconciler asks about a quiet object again after 3 to 4.5 minutes.
	resyncSeconds = (3 + 4.5) / 2 * 60
	// changeFactor allows for calls that events cause, on top of those.
	changeFactor          = 2
	pingSeconds           = 10 // of an idle connection from clients.Dial
	connectionsPerCluster = 3
	clustersPerManagement = 500
	fleetClusters         = 100_000
	replicasPerManagement = 3 // as the chart has
)

var objectsPerCluster = map[string]float64{"sidecar": 10, "release": 3, "node": 30, "shoot": 1, "secret": 5}

func assumptionsTable() table {
	t := table{{"Assumed", "Value"}}
	for _, decision := range decisions {
		t.add("Objects of a cluster that need the "+decision+" decision", whole(objectsPerCluster[decision]))
	}
	t.add("Seconds between two calls about a quiet object", whole(resyncSeconds))
	t.add("Calls in all, for each of those", whole(changeFactor))
	t.add("Operator processes of a cluster, each connected to every replica", whole(connectionsPerCluster))
	t.add("Replicas in each management cluster", whole(replicasPerManagement))
	return t
}

// sizingTable takes the cost of a call from the nearly idle connections, where
// nothing is batched, and that of a burst from the saturated server.
func sizingTable(r *results) table {
	t := table{
		{
			"With TLS, tokens and the log",
			whole(clustersPerManagement) + " hosted clusters",
			"A fleet of " + whole(fleetClusters),
		},
	}
	var objects, burstMicros float64
	for decision, count := range objectsPerCluster {
		f, measured := (*r.of(decision))[withToken]
		if !measured || r.Connections == nil {
			return t
		}
		objects += count * clustersPerManagement
		burstMicros += count * clustersPerManagement * f.CPUMicros
	}
	managements := math.Ceil(fleetClusters / clustersPerManagement)
	summed := func(what string, format func(float64) string, each float64) {
		t.add(what, format(each), format(each*managements))
	}
	rate := objects / resyncSeconds * changeFactor
	connections := float64(clustersPerManagement * connectionsPerCluster)
	pings := connections * replicasPerManagement / pingSeconds
	replicaMiB := r.Connections.BaseMiB + connections*r.Connections.KiBPerConnection/1024

	summed("Management clusters", whole, 1)
	summed("Replicas", whole, replicasPerManagement)
	summed("Calls a second", whole, rate)
	summed("Keepalive pings a second", whole, pings)
	cores := (rate + pings) * r.Connections.CPUMicros / 1e6
	summed("Cores, at "+whole(r.Connections.CPUMicros)+" µs for a call or a ping", number, cores)
	summed("Memory in GiB, at "+whole(replicaMiB)+" MiB a replica", number, replicasPerManagement*replicaMiB/1024)
	summed("CPU seconds to ask about every object at once", number, burstMicros/1e6)
	return t
}
