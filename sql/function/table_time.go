package function

import "github.com/tarnlake/tarn/internal/types"

func timeFunctions() []definition {
	text, bigint, date := returns(types.Varchar), returns(types.BigInt), returns(types.Date)
	part := func(names, param string, kind types.Kind, run routine, about string) definition {
		return definition{names: names, params: param, result: returns(kind), run: run, doc: "t: " + about}
	}
	all := []definition{
		{names: "now current_timestamp localtimestamp localtime", params: "[integer]", result: nowType, run: current,
			doc: "[digits]: When the statement started, in `time_zone`"},
		{names: "curdate current_date", result: date, run: current, doc: ": That day"},
		{names: "curtime current_time", result: returns(types.Time), run: current, doc: ": That time of day"},
		{names: "utc_timestamp", params: "[integer]", result: nowType, run: currentInUTC, doc: "[digits]: When the statement started, in UTC"},
		{names: "utc_date", result: date, run: currentInUTC, doc: ": That day"},
		{names: "date to_date", params: "datetime", result: date, run: castMoments, traits: rising, doc: "t: The day"},
		{names: "timestamp", params: "datetime", result: timestampType, run: castMoments, traits: rising, doc: "t: As a timestamp"},
		{names: "last_day", params: "datetime", result: date, run: lastDay, traits: rising, doc: "t: The last day of the month"},
		{names: "makedate", params: "integer, integer", result: date, run: makeDate, doc: "year, n: Day n of the year"},
		{names: "year", params: "datetime", result: returns(types.Int), run: dayField(year), traits: rising, doc: "t: The year"},
		part("quarter", "datetime", types.TinyInt, dayField(quarter), "1 to 4"),
		part("month", "datetime", types.TinyInt, dayField(month), "1 to 12"),
		part("day dayofmonth", "datetime", types.TinyInt, dayField(day), "1 to 31"),
		part("dayofyear", "datetime", types.SmallInt, dayField(dayOfYear), "1 to 366"),
		part("dayofweek", "datetime", types.TinyInt, dayField(dayOfWeek), "From Sunday as 1"),
		part("weekday", "datetime", types.TinyInt, dayField(weekday), "From Monday as 0"),
		{names: "week", params: "datetime[, integer]", result: returns(types.TinyInt), run: week,
			doc: "t[, mode]: The week in one of MySQL's modes, by default 0"},
		{names: "yearweek", params: "datetime[, integer]", result: bigint, run: yearWeek, doc: "t[, mode]: The year and week, as in `202504`"},
		part("weekofyear", "datetime", types.TinyInt, dayField(isoWeek), "ISO's week"),
		part("dayname", "datetime", types.Varchar, formattedAs("%W"), "In English"),
		part("monthname", "datetime", types.Varchar, formattedAs("%M"), "In English"),
		part("hour", "time", types.TinyInt, field(hour), "0 to 23"),
		part("minute", "time", types.TinyInt, field(minute), "0 to 59"),
		part("second", "time", types.TinyInt, field(second), "0 to 59"),
		part("microsecond", "time", types.Int, field(microsecond), "0 to 999999"),
		part("to_days", "datetime", types.BigInt, field(dayNumber), "The number of the day; 1970-01-01 is 719528"),
		{names: "from_days", params: "integer", result: date, run: fromDayNumber, doc: "n: The day with that number"},
		{names: "date_trunc", params: "scalar, scalar", result: truncatedType, prepare: newTruncation, traits: rising,
			doc: "t, unit: The start of the year, quarter, month, week (Monday), day, hour, minute or second. The unit may come first"},
		{names: "datediff", params: "datetime, datetime", result: bigint, run: dateDifference, traits: rising,
			doc: "a, b: Days from `b` to `a`, whatever the times"},
		{names: "timediff", params: "time, time", result: timeDifferenceType, run: timeDifference, doc: "a, b: Text such as `-25:00:30`"},
		{names: "time_to_sec", params: "duration", result: returns(types.Int), run: secondsOfDuration,
			doc: "t: The seconds in a time of day, or in such text"},
		{names: "sec_to_time", params: "integer", result: text, run: durationOfSeconds, doc: "n: Such text, up to `838:59:59`"},
		{names: "date_format", params: "datetime, string", result: text, run: dateFormat,
			doc: "t, format: Text in MySQL's formats, such as `%Y-%m-%d %H:%i:%s`; also `yyyyMMdd`, `yyyy-MM-dd` and `yyyy-MM-dd HH:mm:ss`"},
		{names: "time_format", params: "duration, string", result: text, run: timeFormat,
			doc: "t, format: The same for a time of day or a `timediff`"},
		{names: "str_to_date", params: "string, string", result: scannedType, run: stringToDate, doc: "s, format: The date or timestamp that it spells"},
		{names: "unix_timestamp", params: "[scalar, string]", result: unixTimestampType, run: unixTimestamp,
			doc: "[t[, format]]: Whole seconds since 1970, or 0 for an earlier time"},
		{names: "from_unixtime", params: "integer[, string]", result: text, run: fromUnixTime, doc: "n[, format]: The reverse, as text; NULL below 0"},
		{names: "convert_tz", params: "datetime, string, string", result: timestampType, prepare: newZoneConversion,
			doc: "t, from, to: The same instant on another zone's clocks; NULL for an unknown zone"},
	}
	for _, u := range units {
		all = append(all, u.definitions()...)
	}
	return all
}
