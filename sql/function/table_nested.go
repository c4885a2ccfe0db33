package function

import "github.com/tarnlake/tarn/internal/types"

// FieldName is the function that takes a field of a ROW. Once resolved, its second argument is the field's exact name.
const FieldName = "struct_element"

// VariantPartName is the function that subscripts of a VARIANT become. Its second argument is a JSON path.
const VariantPartName = "variant_part"

func nestedFunctions() []definition {
	boolean, bigint := returns(types.Boolean), returns(types.BigInt)
	return []definition{
		{names: "array", params: "[value...]", result: arrayType, prepare: newList, traits: seesNulls, doc: "a, ...: `[a, ...]`"},
		{names: "map", params: "[value...]", result: mapType, prepare: newList, traits: seesNulls,
			doc: "key, value, ...: `{key: value, ...}`. A repeated key keeps its last value"},
		{names: "struct", params: "value...", result: rowType, run: makeRow, traits: seesNulls, doc: "a, ...: A row with the fields `col1`, `col2`, ..."},
		{names: "named_struct", params: "value...", result: namedRowType, run: makeRow, traits: seesNulls, doc: "name, a, ...: A row with named fields"},
		{names: "array_range sequence", params: "integer[, integer, integer]", result: rangeType, run: integerRange, traits: fallible,
			doc: "[start,] end[, step]: The integers from `start`, by default 0, up to but without `end`"},
		{names: "element_at", params: "value, value", result: elementType, run: elementAt,
			doc: "x, i: `x[i]`: an array's element, from 1 or back from -1, or a map's value. NULL if there is none"},
		{names: FieldName, params: "value, scalar", result: fieldType, prepare: newFieldAccess, doc: "r, name: `r.name`. A number picks by place, from 1"},
		{names: "size array_size cardinality map_size", params: "collection", result: bigint, run: spanLengths, doc: "x: The number of elements or entries"},
		{names: "array_contains", params: "array, value", result: searchType(0, boolean), run: search(0), traits: seesNulls,
			doc: "a, x: Whether `x`, which may be NULL, is an element"},
		{names: "array_position", params: "array, value", result: searchType(0, bigint), run: search(0), traits: seesNulls,
			doc: "a, x: The first place of `x`, or 0"},
		{names: "array_join", params: "array, string[, string]", result: joinedType, run: joinElements, traits: fallible,
			doc: "a, separator[, null]: The elements joined. NULLs are skipped, or replaced with the last argument"},
		{names: "array_slice", params: "array, integer[, integer]", result: likeFirst, run: sliceList, doc: "a, position[, n]: A part, as `substring` picks it"},
		{names: "array_concat", params: "array...", result: commonFrom(0), prepare: newListConcatenation, doc: "a, ...: The arrays joined"},
		{names: "array_distinct", params: "array", result: likeFirst, prepare: rearranged(distinctRows), doc: "a: The first of each value"},
		{names: "array_compact", params: "array", result: likeFirst, prepare: rearranged(withoutRepeats), doc: "a: Without elements that equal the one before"},
		{names: "array_sort", params: "array", result: likeFirst, prepare: rearranged(sortedRows), doc: "a: In order, with NULLs first"},
		{names: "array_min", params: "array", result: likeElement, run: extremeElement(-1), doc: "a: The smallest element that is not NULL"},
		{names: "array_max", params: "array", result: likeElement, run: extremeElement(1), doc: "a: The largest element that is not NULL"},
		{names: "map_keys", params: "map", result: entryPartsType(0), run: entryParts(0), doc: "m: An array of the keys"},
		{names: "map_values", params: "map", result: entryPartsType(1), run: entryParts(1), doc: "m: An array of the values"},
		{names: "map_contains_key", params: "map, value", result: searchType(0, boolean), run: search(0), traits: seesNulls,
			doc: "m, x: Whether `x` is a key"},
		{names: "map_contains_value", params: "map, value", result: searchType(1, boolean), run: search(1), traits: seesNulls,
			doc: "m, x: Whether `x` is a value"},
	}
}

func jsonFunctions() []definition {
	text := returns(types.Varchar)
	reader := func(names string, kind types.Kind, run func(*Kernel, jsonFinder), about string) definition {
		return definition{names: names, params: "string, string", result: jsonType(returns(kind)), prepare: withJSON(run), doc: "json, path: " + about}
	}
	return []definition{
		{names: "json_extract jsonb_extract", params: "string, string...", result: jsonType(text), prepare: withJSON(extractJSON),
			doc: "json, path, ...: The value, as JSON. Several paths give an array of the values found"},
		reader("get_json_string json_extract_string", types.Varchar, extractText, "The value as text, a string without its quotes"),
		{names: VariantPartName, params: "string, string", result: jsonType(text), prepare: withJSON(extractPart)},
		reader("get_json_int json_extract_int", types.Int, extractNumber, "A whole number, as INT"),
		reader("get_json_bigint json_extract_bigint", types.BigInt, extractNumber, "A whole number, as BIGINT"),
		reader("get_json_double json_extract_double", types.Double, extractNumber, "A number, as DOUBLE"),
		reader("json_extract_bool", types.Boolean, extractBoolean, "`true` or `false`, as BOOLEAN"),
		reader("json_extract_isnull", types.Boolean, extractIsNull, "Whether the value is JSON's `null`"),
		reader("json_exists_path", types.Boolean, pathExists, "Whether there is a value"),
		{names: "json_length", params: "string[, string]", result: jsonType(returns(types.Int)), prepare: withJSON(jsonLength),
			doc: "json[, path]: The number of elements or members, or 1 for any other value"},
		{names: "json_keys", params: "string[, string]", result: jsonType(returnsTexts), prepare: withJSON(jsonKeys),
			doc: "json[, path]: An array of an object's keys"},
		{names: "json_valid", params: "string", result: returns(types.Int), run: textMeasure(jsonValidity), doc: "s: 1 if it is JSON, else 0"},
		{names: "json_unquote", params: "string", result: text, run: rewritten(appendUnquoted), doc: "s: What a JSON string says; any other text as it is"},
	}
}
