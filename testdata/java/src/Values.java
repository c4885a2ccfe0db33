import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.paimon.data.*;
import org.apache.paimon.data.variant.GenericVariant;
import org.apache.paimon.data.variant.Variant;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.*;
import org.apache.paimon.types.*;

/** Converts between Paimon values and the JSON of `tarn sql --format json`, but with a table's rows as arrays. Zoned times are in UTC. */
final class Values {
    private static final JsonNodeFactory JSON = JsonNodeFactory.instance;

    static JsonNode toJson(Object value, DataType type) {
        if (value == null) {
            return JSON.nullNode();
        }
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> JSON.booleanNode((Boolean) value);
            case TINYINT, SMALLINT, INTEGER, BIGINT -> JSON.numberNode(((Number) value).longValue());
            case FLOAT -> JSON.numberNode((Float) value);
            case DOUBLE -> JSON.numberNode((Double) value);
            case DECIMAL -> JSON.textNode(((Decimal) value).toBigDecimal().toPlainString());
            case CHAR, VARCHAR -> JSON.textNode(value.toString());
            case BINARY, VARBINARY -> JSON.binaryNode((byte[]) value);
            case DATE -> JSON.textNode(LocalDate.ofEpochDay((Integer) value).toString());
            case TIME_WITHOUT_TIME_ZONE -> JSON.textNode(clock(LocalTime.ofNanoOfDay((Integer) value * 1_000_000L), type));
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> {
                LocalDateTime time = ((Timestamp) value).toLocalDateTime();
                yield JSON.textNode(time.toLocalDate() + " " + clock(time.toLocalTime(), type));
            }
            case ARRAY -> array((InternalArray) value, ((ArrayType) type).getElementType());
            case ROW -> {
                ArrayNode fields = JSON.arrayNode();
                for (DataType field : ((RowType) type).getFieldTypes()) {
                    InternalRow.FieldGetter getter = InternalRow.createFieldGetter(field.nullable(), fields.size());
                    fields.add(member(getter.getFieldOrNull((InternalRow) value), field));
                }
                yield fields;
            }
            case MAP, MULTISET -> {
                ArrayNode keys = array(((InternalMap) value).keyArray(), keyType(type));
                ArrayNode values = array(((InternalMap) value).valueArray(), valueType(type));
                ObjectNode entries = JSON.objectNode();
                for (int i = 0; i < keys.size(); i++) {
                    entries.set(keys.get(i).asText(), values.get(i));
                }
                yield entries;
            }
            case VARIANT -> JSON.textNode(((Variant) value).toJson());
            default -> throw new UnsupportedOperationException("no JSON form for " + type);
        };
    }

    /** A ROW within a table's row is an object. */
    private static JsonNode member(Object value, DataType type) {
        JsonNode json = toJson(value, type);
        if (value == null || !(type instanceof RowType row)) {
            return json;
        }
        ObjectNode fields = JSON.objectNode();
        row.getFieldNames().forEach(name -> fields.set(name, json.get(fields.size())));
        return fields;
    }

    private static DataType keyType(DataType type) {
        return type instanceof MapType map ? map.getKeyType() : ((MultisetType) type).getElementType();
    }

    private static DataType valueType(DataType type) {
        return type instanceof MapType map ? map.getValueType() : DataTypes.INT();
    }

    static Object fromJson(JsonNode node, DataType type) {
        if (node.isNull()) {
            return null;
        }
        String text = node.asText();
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> node.asBoolean();
            case TINYINT -> Byte.valueOf(text);
            case SMALLINT -> Short.valueOf(text);
            case INTEGER -> Integer.valueOf(text);
            case BIGINT -> Long.valueOf(text);
            case FLOAT -> Float.valueOf(text);
            case DOUBLE -> Double.valueOf(text);
            case DECIMAL -> Decimal.fromBigDecimal(new BigDecimal(text), ((DecimalType) type).getPrecision(), ((DecimalType) type).getScale());
            case CHAR, VARCHAR -> BinaryString.fromString(text);
            case BINARY, VARBINARY -> Base64.getDecoder().decode(text);
            case DATE -> (int) LocalDate.parse(text).toEpochDay();
            case TIME_WITHOUT_TIME_ZONE -> (int) (LocalTime.parse(text).toNanoOfDay() / 1_000_000);
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> Timestamp.fromLocalDateTime(LocalDateTime.parse(text.replace(' ', 'T')));
            case ARRAY -> {
                Object[] elements = new Object[node.size()];
                java.util.Arrays.setAll(elements, i -> fromJson(node.get(i), ((ArrayType) type).getElementType()));
                yield new GenericArray(elements);
            }
            case ROW -> {
                RowType row = (RowType) type;
                Object[] fields = new Object[node.size()];
                java.util.Arrays.setAll(fields, i -> fromJson(node.isArray() ? node.get(i) : node.get(row.getFieldNames().get(i)), row.getTypeAt(i)));
                yield GenericRow.of(fields);
            }
            case MAP, MULTISET -> {
                Map<Object, Object> entries = new LinkedHashMap<>();
                node.fields().forEachRemaining(entry -> entries.put(
                        fromJson(JSON.textNode(entry.getKey()), keyType(type)), fromJson(entry.getValue(), valueType(type))));
                yield new GenericMap(entries);
            }
            case VARIANT -> GenericVariant.fromJson(text);
            default -> throw new UnsupportedOperationException("no JSON form for " + type);
        };
    }

    private static String clock(LocalTime time, DataType type) {
        int precision = DataTypeChecks.getPrecision(type);
        String text = String.format("%02d:%02d:%02d.%09d", time.getHour(), time.getMinute(), time.getSecond(), time.getNano());
        return text.substring(0, precision == 0 ? 8 : 9 + precision);
    }

    private static ArrayNode array(InternalArray values, DataType element) {
        ArrayNode array = JSON.arrayNode();
        InternalArray.ElementGetter getter = InternalArray.createElementGetter(element.nullable());
        for (int i = 0; i < values.size(); i++) {
            array.add(member(getter.getElementOrNull(values, i), element));
        }
        return array;
    }
}
