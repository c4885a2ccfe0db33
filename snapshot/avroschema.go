package snapshot

// The Avro schemas of Paimon 2.1. Older releases skip the fields that they do not know.
const (
	rootRecord = `{"type":"record","name":"record","namespace":"org.apache.paimon.avro.generated","fields":[` +
		`{"name":"_VERSION","type":"int"},`
	placeFields = `{"name":"_KIND","type":"int"},{"name":"_PARTITION","type":"bytes"},{"name":"_BUCKET","type":"int"},`
	nameFields  = `{"name":"_FILE_NAME","type":"string"},{"name":"_FILE_SIZE","type":"long"},`
	statsFields = `"fields":[{"name":"_MIN_VALUES","type":"bytes"},{"name":"_MAX_VALUES","type":"bytes"},` +
		`{"name":"_NULL_COUNTS","type":["null",{"type":"array","items":["null","long"]}],"default":null}]`

	nullOrInt     = `"type":["null","int"],"default":null`
	nullOrLong    = `"type":["null","long"],"default":null`
	nullOrBytes   = `"type":["null","bytes"],"default":null`
	nullOrString  = `"type":["null","string"],"default":null`
	nullOrStrings = `"type":["null",{"type":"array","items":"string"}],"default":null`

	listSchema = rootRecord + nameFields +
		`{"name":"_NUM_ADDED_FILES","type":"long"},{"name":"_NUM_DELETED_FILES","type":"long"},` +
		`{"name":"_PARTITION_STATS","type":{"type":"record","name":"record__PARTITION_STATS",` + statsFields + `}},` +
		`{"name":"_SCHEMA_ID","type":"long"},` +
		`{"name":"_MIN_BUCKET",` + nullOrInt + `},{"name":"_MAX_BUCKET",` + nullOrInt + `},` +
		`{"name":"_MIN_LEVEL",` + nullOrInt + `},{"name":"_MAX_LEVEL",` + nullOrInt + `},` +
		`{"name":"_MIN_ROW_ID",` + nullOrLong + `},{"name":"_MAX_ROW_ID",` + nullOrLong + `},` +
		`{"name":"_TOTAL_BUCKETS",` + nullOrInt + `},{"name":"_EXTRA_FILES",` + nullOrStrings + `}]}`

	manifestSchema = rootRecord + placeFields + `{"name":"_TOTAL_BUCKETS","type":"int"},` +
		`{"name":"_FILE","type":{"type":"record","name":"record__FILE","fields":[` + nameFields +
		`{"name":"_ROW_COUNT","type":"long"},{"name":"_MIN_KEY","type":"bytes"},{"name":"_MAX_KEY","type":"bytes"},` +
		`{"name":"_KEY_STATS","type":{"type":"record","name":"record__FILE__KEY_STATS",` + statsFields + `}},` +
		`{"name":"_VALUE_STATS","type":{"type":"record","name":"record__FILE__VALUE_STATS",` + statsFields + `}},` +
		`{"name":"_MIN_SEQUENCE_NUMBER","type":"long"},{"name":"_MAX_SEQUENCE_NUMBER","type":"long"},` +
		`{"name":"_SCHEMA_ID","type":"long"},{"name":"_LEVEL","type":"int"},` +
		`{"name":"_EXTRA_FILES","type":{"type":"array","items":"string"}},` +
		`{"name":"_CREATION_TIME","type":["null",{"type":"long","logicalType":"timestamp-millis"}],"default":null},` +
		`{"name":"_DELETE_ROW_COUNT",` + nullOrLong + `},{"name":"_EMBEDDED_FILE_INDEX",` + nullOrBytes + `},` +
		`{"name":"_FILE_SOURCE",` + nullOrInt + `},{"name":"_VALUE_STATS_COLS",` + nullOrStrings + `},` +
		`{"name":"_EXTERNAL_PATH",` + nullOrString + `},{"name":"_FIRST_ROW_ID",` + nullOrLong + `},` +
		`{"name":"_WRITE_COLS",` + nullOrStrings + `},` +
		`{"name":"_WRITE_COLS_SEQUENCES","type":["null",{"type":"array","items":"long"}],"default":null}]}}]}`

	indexManifestSchema = rootRecord + placeFields + `{"name":"_INDEX_TYPE","type":"string"},` + nameFields +
		`{"name":"_ROW_COUNT","type":"long"},` +
		`{"name":"_DELETIONS_VECTORS_RANGES","type":["null",{"type":"array","items":["null",` +
		`{"type":"record","name":"record__DELETIONS_VECTORS_RANGES","fields":[{"name":"f0","type":"string"},` +
		`{"name":"f1","type":"int"},{"name":"f2","type":"int"},{"name":"_CARDINALITY",` + nullOrLong + `}]}]}],"default":null},` +
		`{"name":"_EXTERNAL_PATH",` + nullOrString + `},` +
		`{"name":"_GLOBAL_INDEX","type":["null",{"type":"record","name":"record__GLOBAL_INDEX","fields":[` +
		`{"name":"_ROW_RANGE_START","type":"long"},{"name":"_ROW_RANGE_END","type":"long"},{"name":"_INDEX_FIELD_ID","type":"int"},` +
		`{"name":"_EXTRA_FIELD_IDS","type":["null",{"type":"array","items":"int"}],"default":null},` +
		`{"name":"_INDEX_META",` + nullOrBytes + `},{"name":"_SOURCE_META",` + nullOrBytes + `}]}],"default":null}]}`
)
