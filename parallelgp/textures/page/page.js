"use strict";

const find = (selector) => document.querySelector(selector);
let view = {};

function show() {
  const { question, generation, generations, graded, images } = view;
  find("#question").hidden = !question;
  find("#message").textContent = view.ending ?? "";
  Object.assign(find("progress"), { max: generations, value: generation });
  find("#progress").textContent =
    `Generation ${generation} of ${generations}. You graded ${graded} of ${images} textures.`;
  if (question) {
    find("#texture").src = question.image;
    find("#judged").src = question.judged;
    find("code").textContent = question.formula;
    find("#undo").disabled = !graded;
  }
  find("aside").hidden = !graded;
  find("#best").replaceChildren(...view.best.map(({ image, grade }) => {
    const item = document.createElement("li");
    item.append(Object.assign(new Image(), { src: image, alt: "" }), `Grade ${grade}`);
    return item;
  }));
}

async function request(route, options) {
  find("main").ariaBusy = "true";
  try {
    const next = await (await fetch(route, options)).json();
    if (!view.ending) view = next;
    show();
  } catch {
    find("#question").hidden = true;
    find("#message").textContent = "The command has ended. Earlier grades are kept: " +
      "run it again with --resume, and open the new address.";
  }
  find("main").ariaBusy = "false";
}

function answer(said) {
  // A key pressed before the next texture is on show was not meant for it.
  if (find("#question").hidden || (find("main").ariaBusy === "true" && said !== "stop")) return;
  const body = JSON.stringify({ turn: view.turn, answer: said });
  request("answer", { method: "POST", headers: { "Content-Type": "application/json" }, body });
}

for (const button of document.querySelectorAll("#grades button")) {
  button.onclick = () => answer(Number(button.textContent));
}
find("#undo").onclick = () => answer("undo");
find("#stop").onclick = () => answer("stop");
document.onkeydown = (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (/^[0-9]$/.test(event.key)) answer(Number(event.key) || 10);
  if (event.key.toLowerCase() === "u") find("#undo").click();
};
request("view");
