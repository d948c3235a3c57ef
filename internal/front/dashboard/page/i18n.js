import { keep, recall } from "./kept.js";
import { zh } from "./zh.js";

export let language = (recall("language") ?? navigator.language).startsWith("zh") ? "zh-Hans" : "en";
document.documentElement.lang = language;

export function switchLanguage() {
  language = language === "en" ? "zh-Hans" : "en";
  document.documentElement.lang = language;
  keep("language", language);
}

/**
 * Translates a phrase and fills in its {0}, {1}. What follows a | tells two meanings of one English phrase apart.
 * @param {Phrase} phrase
 * @param {(string | number)[]} values
 */
export function t(phrase, ...values) {
  const text = language === "en" ? phrase.split("|")[0] : zh[phrase];
  return text.replace(/\{(\d)\}/g, (_, index) => String(values[index]));
}

/** @type {(phrases: Record<string, Phrase>, name: string) => string} */
export const named = (phrases, name) => (Object.hasOwn(phrases, name) ? t(phrases[name]) : name);
