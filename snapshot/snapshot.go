package snapshot

// unknown stands for a size or count that the writer did not record.
const unknown = -1

// Snapshot is the state of a table after one commit.
type Snapshot struct {
	ID, SchemaID, TimeMillis int64

	base, delta   manifestList
	indexManifest string
}

type manifestList struct {
	name    string
	size    int64 // Unknown before Paimon 1.1.
	records int64 // What its manifests add up to, or zero if unknown.
}

func parseSnapshot(data []byte) (*Snapshot, error) {
	o, err := parseObject(data)
	if err != nil {
		return nil, err
	}
	o.require("id", "schemaId", "baseManifestList", "deltaManifestList")
	added := o.integer("deltaRecordCount", 0)
	snapshot := &Snapshot{
		ID: o.integer("id", 0), SchemaID: o.integer("schemaId", 0), TimeMillis: o.integer("timeMillis", 0),
		base: manifestList{
			name: o.text("baseManifestList"), size: o.integer("baseManifestListSize", unknown),
			records: o.integer("totalRecordCount", added) - added,
		},
		delta:         manifestList{name: o.text("deltaManifestList"), size: o.integer("deltaManifestListSize", unknown), records: added},
		indexManifest: o.text("indexManifest"),
	}
	return snapshot, *o.err
}
