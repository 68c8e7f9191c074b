import { stringEnd } from "./json-view.ts";

export interface Image {
  readonly type: "image";
  readonly data: string;
  readonly mimeType: string;
}

const MOST_IMAGES = 10;
const imageKeys = ["type", "data", "mimeType"] as const;

/** The offsets of the strings that one object holds under an image's keys. */
type Parts = Partial<Record<keyof Image, number>>;

function toImage(json: string, parts: Parts): Image | undefined {
  if (parts.type === undefined || !json.startsWith('"image"', parts.type)) return undefined;
  const [data, mimeType] = [parts.data, parts.mimeType].map((start): string =>
    start === undefined ? "" : JSON.parse(json.slice(start, stringEnd(json, start))),
  ) as [string, string];
  const isImage = mimeType.startsWith("image/") && data.length % 4 === 0 && /^[A-Za-z0-9+/]+={0,2}$/.test(data);
  return isImage ? { type: "image", data, mimeType } : undefined;
}

function findImages(json: string): { image: Image; dataAt: number }[] {
  const found = [];
  const open: (Parts | undefined)[] = [];
  for (let at = 0; at < json.length && found.length < MOST_IMAGES; at++) {
    if (json[at] === "{") open.push(undefined);
    else if (json[at] === "}") {
      const parts = open.pop();
      const image = parts && toImage(json, parts);
      if (image) found.push({ image, dataAt: parts.data as number });
    } else if (json[at] === '"') {
      const end = stringEnd(json, at);
      const key = json.startsWith(':"', end) && imageKeys.find((name) => name === json.slice(at + 1, end - 1));
      if (key) open.push({ ...open.pop(), [key]: end + 1 });
      at = end - 1;
    }
  }
  return found.sort((a, b) => a.dataAt - b.dataAt);
}

/** Moves images out of a value, so that the model sees pictures and not base64. The rest of its text stays as it is. */
export function takeImages(json: string | undefined): { json: string | undefined; images: Image[] } {
  if (!json?.includes('"type":"image"')) return { json, images: [] };
  const found = findImages(json);
  let rest = "";
  let from = 0;
  for (const [index, { dataAt }] of found.entries()) {
    rest += `${json.slice(from, dataAt)}"(attached as image ${index + 1})"`;
    from = stringEnd(json, dataAt);
  }
  return { json: rest + json.slice(from), images: found.map(({ image }) => image) };
}
