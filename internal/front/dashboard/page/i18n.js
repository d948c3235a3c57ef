import { zh } from "./zh.js";

/** A browser may refuse to store anything. */
function storedLanguage() {
  try {
    return localStorage.getItem("language");
  } catch {
    return null;
  }
}

export let language = (storedLanguage() ?? navigator.language).startsWith("zh") ? "zh-Hans" : "en";
document.documentElement.lang = language;

export function switchLanguage() {
  language = language === "en" ? "zh-Hans" : "en";
  document.documentElement.lang = language;
  try {
    localStorage.setItem("language", language);
  } catch {
    // The choice then lasts until the page is closed.
  }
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
