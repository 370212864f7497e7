// Finds where a JSON pointer leads in the text of a valid JSON document.

const TOKEN = /"(?:[^"\\]|\\.)*"|[{}[\]]|[^\s,:{}[\]"]+/g;

/** The span of the value, or of the nearest enclosing key or bracket if it has none of its own. */
export function locate(text, pointer) {
  const spans = new Map();
  const tokens = [...text.matchAll(TOKEN)];
  let at = 0;

  function value(path, key) {
    const token = tokens[at++];
    spans.set(path, [(key ?? token).index, token.index + token[0].length]);
    if (token[0] !== "{" && token[0] !== "[") return;
    for (let index = 0; tokens[at][0] !== "}" && tokens[at][0] !== "]"; index++) {
      const name = token[0] === "{" ? tokens[at++] : null;
      const step = name ? JSON.parse(name[0]).replaceAll("~", "~0").replaceAll("/", "~1") : index;
      value(`${path}/${step}`, name);
    }
    at++;
  }

  value("", null);
  while (pointer && !spans.has(pointer)) pointer = pointer.replace(/\/?[^/]*$/, "");
  return spans.get(pointer);
}
