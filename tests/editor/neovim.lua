-- Drives the server from Neovim, with the settings that docs/editors.md gives. `ssalog` must be on the PATH.
-- Run it with: nvim --clean --headless -l tests/editor/neovim.lua

local manual = table.concat(vim.fn.readfile(vim.fs.dirname(arg[0]) .. "/../../docs/editors.md"), "\n")
assert(load(manual:match("```lua\n(.-)```")))()

local project = vim.fn.tempname() .. " é"
vim.fn.mkdir(project, "p")
vim.fn.chdir(project)
vim.env.SSALOG_NO_CACHE = "1"
vim.fn.writefile({ 'select = ["command-injection"]' }, "ssalog.toml")
vim.fn.writefile({ "exports.run = (x) => { '😀'; require('child_process').exec(x); };\r" }, "run.js")
vim.fn.writefile({ "const { run } = require('./run');", "const k = 6 * 7;" }, "server.js")

local function open(path)
  local buffer = vim.fn.bufadd(path)
  vim.api.nvim_set_current_buf(buffer)
  assert(vim.wait(120000, function() return #vim.lsp.get_clients({ bufnr = buffer }) == 1 end), "no server for " .. path)
  return buffer
end

local function shown(buffer, count)
  assert(vim.wait(120000, function() return #vim.diagnostic.get(buffer) == count end), "not " .. count .. " findings")
  return vim.diagnostic.get(buffer)[1]
end

local run, server = open("run.js"), open("server.js")
vim.api.nvim_buf_set_lines(server, 2, 2, true, { "require('express')().get('/', (req) => run(req.query.x));" })
local found = shown(run, 1)
local marked = vim.api.nvim_buf_get_text(run, found.lnum, found.col, found.end_lnum, found.end_col, {})[1]
assert(marked == "require('child_process').exec(x)", marked)

vim.api.nvim_win_set_cursor(0, { 2, 6 })
local _, hover = next(vim.lsp.buf_request_sync(server, "textDocument/hover", vim.lsp.util.make_position_params(0, "utf-16"), 120000))
assert(hover.result.contents.value:find("constant: 42"), vim.inspect(hover))

vim.o.hidden = true
open("run.js")
vim.api.nvim_win_set_cursor(0, { 1, found.col })
vim.lsp.buf.code_action({ apply = true })
shown(run, 0)
assert(vim.api.nvim_buf_get_lines(run, 0, 1, true)[1] == "// ssalog-ignore: command-injection")

local rules = open("mine.dl")
vim.api.nvim_buf_set_lines(rules, 0, -1, true, { 'finding("r", c, "") :- cal_to(c, "f").' })
assert(shown(rules, 1).message:find("call_to"))
print("Neovim got each answer.\n")
