// Package layers holds the test that imports point one way.
package layers
