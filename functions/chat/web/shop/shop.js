// The sample shop. A real one would write the widget's script tag into each product page on its server.

import { el, fill } from "../common/dom.js";
import { inBrowser, inTab } from "../common/storage.js";
import styles from "./shop.css" with { type: "css" };

const PRODUCTS = [
  { id: "K1", sku: "K1-WHT", name: "轻巧电热水壶", pitch: "一个人的早晨，刚好一壶。", price: 129, colour: "#fbfaf6" },
  { id: "K2", sku: "K2-GRN", name: "恒温电热水壶", pitch: "泡茶、冲咖啡，水温都正好。", price: 249, colour: "#6f9484" },
  { id: "K3", sku: "K3-BLK", name: "大容量电热水壶", pitch: "全家人的热水，一次烧够。", price: 329, colour: "#2c2f33" },
];

const wanted = new URLSearchParams(location.search).get("product");
const product = PRODUCTS.find(({ id }) => id === wanted) ?? PRODUCTS[1];
const link = ({ id }) => el("a", { href: `?product=${id}`, "aria-current": id === product.id && "page" }, id);
const widget = el("script", {
  src: "widget.js",
  "data-knowledge": "产品文档,常见问题",
  "data-product-id": product.id,
  "data-sku-id": product.sku,
});

const contents = {
  nav: PRODUCTS.map(link),
  small: product.sku,
  h1: `青岚 ${product.id} ${product.name}`,
  ".pitch": product.pitch,
  ".price": `¥${product.price}`,
  pre: widget.outerHTML.replaceAll(" data-", "\n  data-"),
};
for (const [selector, content] of Object.entries(contents)) fill(document.querySelector(selector), content);
document.adoptedStyleSheets = [styles];
document.body.style.setProperty("--kettle", product.colour);
// The demo gives a key only to its own machine. Elsewhere, the one that was entered on Youju's page serves.
widget.dataset.key = document.body.dataset.key || (inTab("key").value ?? inBrowser("key").value ?? "");
document.body.append(widget);
