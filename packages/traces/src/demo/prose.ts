import type { Random } from "./random.ts";

const items = [
  "kettle",
  "desk lamp",
  "rain jacket",
  "headset",
  "bookshelf",
  "coffee grinder",
  "tent",
  "keyboard",
] as const;
const subjects = [
  "The order",
  "The parcel",
  "The invoice",
  "The refund",
  "The warranty claim",
  "The return label",
  "The replacement",
  "The card payment",
] as const;
const verbs = [
  "was confirmed",
  "is on hold",
  "left the warehouse",
  "was reviewed",
  "needs approval",
  "was cancelled",
  "is overdue",
  "was updated",
] as const;
const reasons = [
  "after the address was corrected",
  "because the carrier missed a scan",
  "under the thirty-day return policy",
  "once the stock count came in",
  "as the customer asked",
  "while the bank checks the charge",
  "since the item arrived damaged",
  "before the price changed",
] as const;
const questions = [
  "Where is my ITEM? It is order NUMBER.",
  "I was charged twice for the ITEM in order NUMBER. Can you refund one charge?",
  "The ITEM from order NUMBER arrived broken. What can I do?",
  "Can I still change the delivery address for the ITEM in order NUMBER?",
  "Is the ITEM in order NUMBER still under warranty?",
  "Why is the invoice for order NUMBER higher than the listed price of the ITEM?",
] as const;

export interface Prose {
  question(): string;
  /** Exactly this many characters, none of which needs escaping in JSON. */
  passage(length: number): string;
}

/** Passages are slices of one text, which cost nothing to make however long they are. */
export function createProse(random: Random): Prose {
  const starts: [number, ...number[]] = [0];
  const sentences: string[] = [];
  for (let length = 0; length < 160_000; ) {
    const sentence = `${random.pick(subjects)} for the ${random.pick(items)} (order ${random.int(10_000, 99_999)}) ${random.pick(verbs)} ${random.pick(reasons)}. `;
    sentences.push(sentence);
    length += sentence.length;
    if (length < 128_000) starts.push(length);
  }
  const text = sentences.join("");
  return {
    question: () =>
      random
        .pick(questions)
        .replace("ITEM", random.pick(items))
        .replace("NUMBER", String(random.int(10_000, 99_999))),
    passage(length) {
      const start = random.pick(starts);
      return text.slice(start, start + length);
    },
  };
}
