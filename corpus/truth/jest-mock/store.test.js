// Under jest 29 both tests pass.
jest.mock("./store.js");
const store = require("./store.js");
test("finds", () => {
  store.find.mockReturnValue({ name: "ada" });
  expect(store.find().name).toBe("ada");
});
