// Starts Swagger UI. The OpenAPI document needs a key too, so the key is asked for first, and then used for every call.

import { keyIn, takeKey } from "./route.js";

const form = document.querySelector("form");

async function open(key) {
  try {
    const response = await fetch("../openapi.json", { headers: { Authorization: `Bearer ${key}` } });
    const spec = await response.json();
    if (!response.ok) throw new Error(spec.error.message);
    form.remove();
    const viewer = SwaggerUIBundle({
      spec: { ...spec, servers: [{ url: new URL("..", location.href).href }] }, // A proxy may add a prefix.
      domNode: document.querySelector("main"),
      tryItOutEnabled: true,
      validatorUrl: null, // It would send the document to swagger.io.
      onComplete: () => viewer.preauthorizeApiKey("HTTPBearer", key),
    });
  } catch (error) {
    form.hidden = false;
    form.querySelector("[role=alert]").textContent = error.message;
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  open(keyIn(form.querySelector("input").value));
});

const key = takeKey();
if (key) open(key);
else form.hidden = false;
