/** The delivery fee for an order, in cents. */
export function deliveryFee({ cents }) {
  return cents >= 5000 ? 0 : 490;
}
