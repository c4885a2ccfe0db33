package function

import "github.com/tarnlake/tarn/internal/types"

// operators lists what has syntax of its own. Package expr brings the operands of comparisons to one form.
func operators() []definition {
	boolean := returns(types.Boolean)
	return []definition{
		{names: "+", params: "number, number", result: arithmeticType, prepare: newArithmetic, traits: infix | rising},
		{names: "-", params: "number, number", result: arithmeticType, prepare: newArithmetic, traits: infix | rising},
		{names: "*", params: "number, number", result: arithmeticType, prepare: newArithmetic, traits: infix},
		{names: "/", params: "number, number", result: arithmeticType, prepare: newArithmetic, traits: infix},
		{names: "div", params: "integer, integer", result: integerQuotientType, run: integerQuotient, traits: infix},
		{names: "=", params: "value, value", result: boolean, prepare: newComparison, traits: infix},
		{names: "<> !=", params: "value, value", result: boolean, prepare: newComparison, traits: infix},
		{names: "<", params: "value, value", result: boolean, prepare: newComparison, traits: infix},
		{names: "<=", params: "value, value", result: boolean, prepare: newComparison, traits: infix},
		{names: ">", params: "value, value", result: boolean, prepare: newComparison, traits: infix},
		{names: ">=", params: "value, value", result: boolean, prepare: newComparison, traits: infix},
		{names: "<=>", params: "value, value", result: boolean, prepare: newComparison, traits: infix | seesNulls},
		{names: "align_scale", params: "number, integer", result: alignedType, run: alignScale, traits: rising},
		{names: SeveralRowsName, params: "integer", result: boolean, run: severalRows, traits: fallible},
		{names: "not", params: "boolean", result: boolean, run: not},
		{names: "xor", params: "boolean, boolean", result: boolean, run: xor, traits: infix},
		{names: "like", params: "string, string[, string]", result: likeType, prepare: newLike, traits: infix},
		{names: "regexp rlike", params: "string, string", result: regexpType(types.Boolean), prepare: withRegexp(regexpMatch), traits: infix},
	}
}

func conditionalFunctions() []definition {
	return []definition{
		{names: "if", params: "boolean, value, value", result: commonFrom(1), traits: seesNulls,
			doc: "test, a, b: `a` if the test is true, else `b`"},
		{names: "coalesce", params: "value...", result: commonFrom(0), traits: seesNulls,
			doc: "a, ...: The first that is not NULL"},
		{names: "ifnull nvl", params: "value, value", result: commonFrom(0), traits: seesNulls,
			doc: "a, b: `b` if `a` is NULL, else `a`"},
		{names: "nvl2", params: "value, value, value", result: commonFrom(1), traits: seesNulls,
			doc: "x, a, b: `a` if `x` is not NULL, else `b`"},
		{names: "nullif", params: "value, value", result: likeFirst, traits: seesNulls,
			doc: "a, b: NULL if they are equal, else `a`"},
		{names: "is_null isnull", params: "value", result: returns(types.Boolean), run: isNull, traits: seesNulls, doc: "x: `x IS NULL`"},
		{names: "greatest", params: "scalar...", result: commonFrom(0), run: extreme, doc: "a, ...: The largest"},
		{names: "least", params: "scalar...", result: commonFrom(0), run: extreme, doc: "a, ...: The smallest"},
		{names: "field", params: "scalar, scalar...", result: placeType, run: placeAmong, traits: seesNulls,
			doc: "x, a, ...: The place of `x` among the others, or 0"},
	}
}

func sessionFunctions() []definition {
	text := returns(types.Varchar)
	return []definition{
		{names: "database schema", result: text, run: sessionText(database), doc: ": The current database, or NULL"},
		{names: "user current_user session_user", result: text, run: sessionText(user), doc: ": The user, as in `'root'@'%'`"},
		{names: "connection_id", result: returns(types.BigInt), run: connectionID, doc: ": The number of the session"},
		{names: "version", result: text, run: sessionText(version), doc: ": `" + Version + "`, as in Doris"},
	}
}
