import { expect, test } from "vitest";
import { renderMessages } from "./template.ts";

const render = (template_format, template, variables) =>
  renderMessages({ template_format, template: { type: "string", template } }, variables)[0]?.content;

test.each([
  ["MUSTACHE", "{{a}} {{{a}}} {{& a}}", { a: `<b>&"'` }, `<b>&"' <b>&"' <b>&"'`],
  ["MUSTACHE", "{{a}}|{{b}}|{{c}}|{{d}}", { a: 0, b: false, c: "", d: null }, "0|false||"],
  ["MUSTACHE", "{{a}}", { a: "{{b}} $& $1" }, "{{b}} $& $1"],
  ["MUSTACHE", "{{a}} {{b}}", { a: { x: 1 }, b: ["y"] }, '{"x":1} ["y"]'],
  ["MUSTACHE", "{{ user.name }} {{a.b}}", { user: { name: "Ada" }, "a.b": 2 }, "Ada 2"],
  ["MUSTACHE", "{{#docs}}{{t}}{{end}}{{/docs}}", { docs: [{ t: "a" }, { t: "b" }], end: ";" }, "a;b;"],
  ["MUSTACHE", "{{#n}}{{.}},{{/n}}{{^none}}-{{/none}}{{! note }}", { n: [0, 1], none: [] }, "0,1,-"],
  ["MUSTACHE", "a{{#optional}}{{unused}}{{/optional}}", {}, "a"],
  ["MUSTACHE", 'Reply {"a": {"b": 1}}', {}, 'Reply {"a": {"b": 1}}'],
  ["F_STRING", "{{{a}}} {{a}} {rows[1].x} { größe }", { a: "<{b}>", rows: [0, { x: 5 }], größe: 1 }, "{<{b}>} {a} 5 1"],
  ["NONE", "{{a}} {", {}, "{{a}} {"],
])("%s renders %s", (format, template, variables, expected) => {
  expect(render(format, template, variables)).toBe(expected);
});

test.each([
  ["MUSTACHE", "{{a}} {{b.c}} {{d}}", 'no value for "a", "b.c", "d"'],
  ["MUSTACHE", "{{constructor}} {{b.toString}}", '"constructor", "b.toString"'],
  ["F_STRING", "{a}", 'no value for "a"'],
  ["F_STRING", "a } b", "the } at 2 is unmatched"],
  ["F_STRING", "{b:.2f}", "not a plain variable"],
  ["MUSTACHE", "{{#b}}", "Unclosed section"],
  ["MUSTACHE", "{{> header}}", "partial"],
])("%s refuses %s", (format, template, message) => {
  expect(() => render(format, template, { b: {} })).toThrow(message);
});

test("a Mustache template that would be slow to parse is refused, unless it has no tag", () => {
  const long = "word ".repeat(200_000);
  expect(render("MUSTACHE", long, {})).toBe(long);
  expect(() => render("MUSTACHE", `${long}{{a}}`, {})).toThrow("longer than");
  expect(() => render("MUSTACHE", `{{a${" ".repeat(100_000)}b}}`, {})).toThrow("in a row");
});

test("nested sections cannot ask for unbounded work", () => {
  const template = "{{#a}}".repeat(20) + "{{/a}}".repeat(20);
  expect(() => render("MUSTACHE", template, { a: Array(10).fill(1) })).toThrow("Rendering passed");
});
