"""JSON Schema's vocabulary, grouped by the shape of a keyword's value and by what it applies to."""

DEFS = "#/$defs/"

# Keywords whose value could not be read are kept here, so that a change to one is still noticed.
UNREADABLE = "x-unreadable"
# A key there that starts like this is a reference that leads nowhere, so the schema is not known.
BROKEN_REFERENCE = "$ref "

# Marks a schema that admits null only by `nullable: true` in OpenAPI 3.1 or later. Its author
# means null to pass, and validators of those versions ignore the keyword.
DOUBTFUL_NULL = "x-doubtful-null"

ALL_TYPES = frozenset({"null", "boolean", "object", "array", "number", "string"})

ONE_SCHEMA = frozenset(
    {"items", "contains", "unevaluatedItems", "propertyNames", "not", "if", "then", "else"}
)
SCHEMA_OR_BOOLEAN = frozenset({"additionalProperties", "unevaluatedProperties"})
SCHEMA_LIST = frozenset({"allOf", "anyOf", "oneOf", "prefixItems"})
SCHEMA_MAP = frozenset({"properties", "patternProperties", "dependentSchemas"})

LOWER_COUNTS = frozenset({"minLength", "minItems", "minProperties", "minContains"})
UPPER_COUNTS = frozenset({"maxLength", "maxItems", "maxProperties", "maxContains"})
NUMBER_BOUNDS = frozenset({"minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum"})

BY_TYPE = {
    "string": frozenset({"minLength", "maxLength", "pattern"}),
    "number": NUMBER_BOUNDS | {"multipleOf"},
    "array": frozenset(
        {"items", "prefixItems", "unevaluatedItems", "minItems", "maxItems", "uniqueItems"}
        | {"contains", "minContains", "maxContains"}
    ),
    "object": SCHEMA_MAP
    | SCHEMA_OR_BOOLEAN
    | {"required", "dependentRequired", "propertyNames", "minProperties", "maxProperties"},
}

# Everything that can make a value invalid. Any other keyword only describes.
ASSERTIONS = frozenset({"$ref", "type", "enum", "const", "format"}).union(
    ONE_SCHEMA, SCHEMA_LIST, *BY_TYPE.values()
)
