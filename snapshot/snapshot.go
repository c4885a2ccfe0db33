package snapshot

import (
	"cmp"
	"encoding/json"
	"math"
	"strings"
	"time"
)

const (
	// unknown stands for a size or count that the writer did not record.
	unknown         = -1
	snapshotVersion = 3
	// BatchIdentifier is the identifier of a commit that is not one of a stream.
	BatchIdentifier = math.MaxInt64
	// TarnWriter is the WriterVersion of the snapshots that Tarn commits.
	TarnWriter = "tarn-1"
	// TarnUserProperty repeats the user of Tarn's snapshots in a catalog, whose server may drop their WriterVersion.
	TarnUserProperty = "tarn.commit-user"
)

// Kind says what a commit did.
type Kind string

// The kinds of commit.
const (
	Append    Kind = "APPEND"
	Compact   Kind = "COMPACT"
	Overwrite Kind = "OVERWRITE"
	Analyze   Kind = "ANALYZE"
)

// Snapshot is the state of a table after one commit. What is absent from its file is nil or empty.
type Snapshot struct {
	ID, SchemaID, TimeMillis int64
	Version                  int
	UUID                     string

	Base, Delta, Changelog    ManifestList
	IndexManifest, Statistics string

	User                     string
	Identifier               int64
	Kind                     Kind
	Operation, WriterVersion string

	TotalRecords, DeltaRecords, ChangelogRecords *int64
	Watermark, NextRowID                         *int64
	LogOffsets                                   map[string]int64
	Properties                                   map[string]string

	// Only a tag can have these. TagCreated is the creator's wall clock, as if in UTC.
	TagCreated  *time.Time
	TagRetained *time.Duration

	// Stored is the file that the snapshot was read from.
	Stored []byte
}

// ManifestList names a list of manifests.
type ManifestList struct {
	Name string // Empty if there is no such list.
	Size int64  // -1 before Paimon 1.1.

	records int64 // What its manifests add up to, or zero if unknown.
}

// ByTarn reports whether Tarn committed the snapshot.
func (s *Snapshot) ByTarn() bool {
	return strings.HasPrefix(s.WriterVersion, "tarn-") || s.User != "" && s.Properties[TarnUserProperty] == s.User
}

func parseSnapshot(data []byte) (*Snapshot, error) {
	o, err := parseObject(data)
	if err != nil {
		return nil, err
	}
	o.require("id", "schemaId", "baseManifestList", "deltaManifestList")
	list := func(key string, records int64) ManifestList {
		return ManifestList{Name: o.text(key), Size: o.integer(key+"Size", unknown), records: records}
	}
	added := o.integer("deltaRecordCount", 0)
	s := &Snapshot{
		ID: o.integer("id", 0), SchemaID: o.integer("schemaId", 0), TimeMillis: o.integer("timeMillis", 0),
		Version: int(o.integer("version", 1)), UUID: o.text("uuid"), Stored: data,
		Base: list("baseManifestList", o.integer("totalRecordCount", added)-added), Delta: list("deltaManifestList", added),
		Changelog:     list("changelogManifestList", o.integer("changelogRecordCount", 0)),
		IndexManifest: o.text("indexManifest"), Statistics: o.text("statistics"),
		User: o.text("commitUser"), Identifier: o.integer("commitIdentifier", 0), Kind: Kind(o.text("commitKind")),
		Operation: o.text("operation"), WriterVersion: o.text("writerVersion"),
		TotalRecords: o.optionalInteger("totalRecordCount"), DeltaRecords: o.optionalInteger("deltaRecordCount"),
		ChangelogRecords: o.optionalInteger("changelogRecordCount"),
		Watermark:        o.optionalInteger("watermark"), NextRowID: o.optionalInteger("nextRowId"),
		LogOffsets: mapOf(o, "logOffsets", func(o object, key string) int64 { return o.integer(key, 0) }),
		Properties: mapOf(o, "properties", object.text),
	}
	s.parseTag(o)
	return s, *o.err
}

func (s *Snapshot) parseTag(o object) {
	// Year, month, day, hour and minute, and then the second and nanosecond unless they are zero.
	if items := o.list("tagCreateTime"); items != nil {
		var n [7]int
		for i, item := range items[:min(len(items), len(n))] {
			part, _ := expect[json.Number](o, "tagCreateTime", item).Int64()
			n[i] = int(part)
		}
		s.TagCreated = new(time.Date(n[0], time.Month(n[1]), n[2], n[3], n[4], n[5], n[6], time.UTC))
	}
	if number := expect[json.Number](o, "tagTimeRetained", o.members["tagTimeRetained"]); number != "" {
		s.TagRetained = new(time.Duration(math.MaxInt64))
		if seconds, _ := number.Float64(); seconds < s.TagRetained.Seconds() {
			*s.TagRetained = time.Duration(seconds * float64(time.Second))
		}
	}
}

// Encode returns the file of a snapshot, or of a tag. It ignores Stored.
func (s *Snapshot) Encode() []byte {
	var m members
	m.add("version", cmp.Or(s.Version, snapshotVersion))
	m.addIf(s.UUID != "", "uuid", s.UUID)
	m.add("id", s.ID)
	m.add("schemaId", s.SchemaID)
	list := func(key string, list ManifestList) {
		m.addIf(list.Name != "", key, list.Name)
		m.addIf(list.Name != "" && list.Size != unknown, key+"Size", list.Size)
	}
	list("baseManifestList", s.Base)
	list("deltaManifestList", s.Delta)
	list("changelogManifestList", s.Changelog)
	m.addIf(s.IndexManifest != "", "indexManifest", s.IndexManifest)
	m.add("commitUser", s.User)
	m.addIf(s.WriterVersion != "", "writerVersion", s.WriterVersion)
	m.add("commitIdentifier", s.Identifier)
	m.add("commitKind", s.Kind)
	m.add("timeMillis", s.TimeMillis)
	// Paimon 0.9 writes the offsets even if there are none, and later releases skip them.
	m.addIf(s.LogOffsets == nil, "logOffsets", members{})
	m.addIf(s.LogOffsets != nil, "logOffsets", s.LogOffsets)
	m.addIf(s.TotalRecords != nil, "totalRecordCount", s.TotalRecords)
	m.addIf(s.DeltaRecords != nil, "deltaRecordCount", s.DeltaRecords)
	m.addIf(s.ChangelogRecords != nil, "changelogRecordCount", s.ChangelogRecords)
	m.addIf(s.Watermark != nil, "watermark", s.Watermark)
	m.addIf(s.Statistics != "", "statistics", s.Statistics)
	m.addIf(len(s.Properties) > 0, "properties", s.Properties)
	m.addIf(s.NextRowID != nil, "nextRowId", s.NextRowID)
	m.addIf(s.Operation != "", "operation", s.Operation)
	if t := s.TagCreated; t != nil {
		m.add("tagCreateTime", []int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond()})
	}
	if s.TagRetained != nil {
		m.add("tagTimeRetained", s.TagRetained.Seconds())
	}
	return m.encode()
}
