package output

import (
	"time"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// Speller gives the values of one column as JSON. It belongs to one goroutine.
type Speller struct{ cells cells }

// NewSpeller returns a speller of a type.
func NewSpeller(t types.Type, zone *time.Location) *Speller {
	return &Speller{cells{style: &style{format: JSON, null: "null", zone: zone}, typ: t}}
}

// Load spells a vector.
func (s *Speller) Load(v *vector.Vector) { s.cells.load(v) }

// At returns the text of a row, which is valid until the next Load.
func (s *Speller) At(row int) []byte { return s.cells.at(row) }
