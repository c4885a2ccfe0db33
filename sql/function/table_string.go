package function

import (
	"bytes"

	"github.com/tarnlake/tarn/internal/types"
)

func stringFunctions() []definition {
	boolean, integer, text := returns(types.Boolean), returns(types.Int), returns(types.Varchar)
	measure := func(names string, of func([]byte) int64, about string) definition {
		return definition{names: names, params: "string", result: integer, run: textMeasure(of), doc: "s: " + about}
	}
	rewrite := func(names string, run routine, about string) definition {
		return definition{names: names, params: "string", result: text, run: run, doc: "s: " + about}
	}
	return []definition{
		{names: "length octet_length", params: "string", result: integer, run: spanLengths, doc: "s: The number of bytes"},
		measure("char_length character_length", charCount, "The number of characters"),
		measure("ascii", firstByte, "The first byte, or 0"),
		{names: "char", params: "integer...", result: text, run: fromBytes, traits: seesNulls,
			doc: "n, ...: The bytes of the numbers that are not NULL; NULL unless they are UTF-8"},
		{names: "concat", params: "string...", result: text, run: concat, traits: fallible, doc: "s, ...: The strings joined"},
		{names: "concat_ws", params: "string, value...", result: separatedType, run: concatWithSeparator, traits: fallible | seesNulls,
			doc: "separator, s, ...: The strings, or one array's elements, joined without the NULLs"},
		{names: "elt", params: "integer, string...", result: text, run: nthArgument, traits: seesNulls, doc: "n, s, ...: String n, or NULL"},
		rewrite("lower lcase", rewritten(appendLower), "In lower case"),
		rewrite("upper ucase", rewritten(appendUpper), "In upper case"),
		rewrite("initcap", rewritten(appendCapitalized), "With each run of letters and digits capitalised"),
		{names: "reverse", params: "value", result: reversedType, prepare: newReversal, doc: "s: The characters, or an array's elements, backwards"},
		{names: "substring substr mid", params: "string, integer[, integer]", result: text, run: substring,
			doc: "s, position[, n]: A part. A negative position counts from the end; 0 gives the empty string"},
		{names: "left strleft", params: "string, integer", result: text, run: left, doc: "s, n: The first n characters"},
		{names: "right strright", params: "string, integer", result: text, run: right, doc: "s, n: The last n characters"},
		{names: "substring_index", params: "string, string, integer", result: text, run: substringIndex,
			doc: "s, delimiter, n: The first n fields, or the last if n is negative"},
		{names: "split_part", params: "string, string, integer", result: text, run: splitPart,
			doc: "s, delimiter, n: Field n, from the end if negative; NULL if there is none"},
		{names: "split_by_string split", params: "string, string", result: returnsTexts, run: splitByString,
			doc: "s, delimiter: An array of the fields, or of the characters if the delimiter is empty. The empty string has none"},
		{names: "trim", params: "string[, string]", result: text, run: trimmed,
			doc: "s[, part]: Without repeats of the whole part, by default a space, at both ends"},
		{names: "ltrim", params: "string[, string]", result: text, run: trimmed, doc: "s[, part]: The same at the start"},
		{names: "rtrim", params: "string[, string]", result: text, run: trimmed, doc: "s[, part]: The same at the end"},
		{names: "lpad", params: "string, integer, string", result: text, run: padded, traits: fallible,
			doc: "s, n, pad: Padded at the start, or cut, to n characters"},
		{names: "rpad", params: "string, integer, string", result: text, run: padded, traits: fallible,
			doc: "s, n, pad: Padded at the end, or cut, to n characters"},
		{names: "replace", params: "string, string, string", result: text, run: replace, traits: fallible,
			doc: "s, old, new: With every `old` replaced"},
		{names: "repeat", params: "string, integer", result: text, run: repeat, traits: fallible, doc: "s, n: `s`, n times"},
		{names: "space", params: "integer", result: text, run: spaces, traits: fallible, doc: "n: n spaces"},
		{names: "instr", params: "string, string", result: integer, run: position(0), doc: "s, part: Where the part starts, or 0"},
		{names: "locate position", params: "string, string[, integer]", result: integer, run: position(1),
			doc: "part, s[, from]: The same, searching from a position"},
		{names: "find_in_set", params: "string, string", result: integer, run: findInSet, doc: "s, list: Its place in a list with commas, or 0"},
		{names: "starts_with", params: "string, string", result: boolean, run: textTest(bytes.HasPrefix), doc: "s, part: Whether it does"},
		{names: "ends_with", params: "string, string", result: boolean, run: textTest(bytes.HasSuffix), doc: "s, part: Whether it does"},
		{names: "strcmp", params: "string, string", result: returns(types.TinyInt), run: orderOfTexts, doc: "a, b: -1, 0 or 1"},
		{names: "regexp_extract", params: "string, string, integer", result: regexpType(types.Varchar), prepare: withRegexp(regexpExtract),
			doc: "s, pattern, group: The group in the first match, or the empty string"},
		{names: "regexp_replace", params: "string, string, string", result: regexpType(types.Varchar), prepare: withRegexp(regexpReplace), traits: fallible,
			doc: "s, pattern, new: With every match replaced. `'\\\\1'` stands for a group"},
		{names: "hex", params: "scalar", result: hexType, run: hexadecimal, doc: "x: A number or a string in hexadecimal"},
		rewrite("unhex", rewritten(appendUnhexed), "The bytes that it spells, or the empty string"),
		rewrite("to_base64", rewritten(appendBase64), "In Base64"),
		rewrite("from_base64", fromBase64, "The bytes that it spells, or NULL"),
		rewrite("md5", rewritten(appendMD5), "The digest, in hexadecimal"),
		rewrite("sha1 sha", rewritten(appendSHA1), "The digest, in hexadecimal"),
		{names: "sha2", params: "string, integer", result: sha2Type, prepare: newSHA2, doc: "s, bits: The digest of 224, 256, 384 or 512 bits"},
		{names: "crc32", params: "string", result: returns(types.BigInt), run: textMeasure(checksum), doc: "s: The checksum"},
		{names: "uuid", result: text, run: randomUUID, traits: volatile, doc: ": A random UUID"},
	}
}
