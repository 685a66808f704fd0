// Package secret decides who writes an Azure credentials Secret, and which keys.
// Each Secret has one owner, who sets its own keys and leaves the rest.
package secret
