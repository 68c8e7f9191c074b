import { followRef, isObject, loadValidator, type Schema, type Validate } from "@spangate/core";

const { compileValidator, unlistedKeys } = await loadValidator();

/** Leaves out references that lead nowhere, which declarations show as `unknown`, and ids that would move the rest. */
function selfContained(schema: Schema): Schema {
  return JSON.parse(JSON.stringify(schema), (key, value: unknown) => {
    if (typeof value !== "string") return value;
    return key === "$id" || (key === "$ref" && !followRef(schema, value)) ? undefined : value;
  });
}

/** A schema that cannot be compiled or run finds no fault, which leaves the judging to its server. */
export function validatorFor(schema: Schema): Validate {
  let validate: Validate | undefined;
  return (value) => {
    try {
      validate ??= compileValidator(selfContained(schema));
      return validate(value);
    } catch {
      validate ??= () => [];
      return [];
    }
  };
}

export function inputValidatorFor(schema: Schema): Validate {
  const validate = validatorFor(schema);
  return (input) => {
    if (!isObject(input)) return [{ code: "custom", path: [], message: "must be one object" }];
    const keys = unlistedKeys(schema, input);
    return keys.length > 0 ? [{ code: "unrecognized_keys", keys, path: [], message: "" }] : validate(input);
  };
}
