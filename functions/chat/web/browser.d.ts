declare module "*.css" {
  const sheet: CSSStyleSheet;
  export default sheet;
}

// Either field of a settled promise can be read without asking for its status.
interface PromiseFulfilledResult<T> {
  reason?: undefined;
}
interface PromiseRejectedResult {
  value?: undefined;
}
