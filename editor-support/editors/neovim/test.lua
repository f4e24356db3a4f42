-- The server in a real Neovim, with `opportune` on the PATH: nvim --clean --headless -l test.lua

dofile(vim.fs.joinpath(vim.fs.dirname(arg[0]), "opportune.lua"))
vim.cmd("filetype on")

local folder = vim.fn.tempname()
vim.fn.mkdir(folder)
vim.fn.writefile({ "## Sells things.", "concept store { liked: bool = true }", "object café: store" }, folder .. "/shops.dsl")
vim.fn.writefile({
  'use "shops.dsl"',
  'action look at @store: store { effect { print "🙂 {cafe}" } }',
  "modifier good for @s: store = @s.liked",
  "plan shop { steps { do look at good store } }",
  "start   shop",
}, folder .. "/main.dsl")

local function line(number)
  return vim.fn.getline(number)
end

local function expect(what, holds)
  assert(vim.wait(30000, holds, 10), what .. " failed, with this buffer:\n" .. table.concat(vim.fn.getline(1, "$"), "\n"))
  io.write("ok    ", what, "\n")
end

local function go_to(number, word)
  vim.api.nvim_win_set_cursor(0, { number, line(number):find(word, 1, true) - 1 })
end

vim.cmd.edit(folder .. "/main.dsl")
expect("a diagnostic after an emoji", function()
  local first = vim.diagnostic.get(0)[1]
  return first and line(first.lnum + 1):sub(first.col + 1, first.end_col) == "cafe"
end)

go_to(2, "cafe")
vim.lsp.buf.code_action({ apply = true })
expect("a quick fix", function()
  return line(2):find("🙂 {café}", 1, true) and #vim.diagnostic.get(0) == 0
end)

go_to(4, "good")
local client = vim.lsp.get_clients()[1]
local position = vim.lsp.util.make_position_params(0, client.offset_encoding)
local items = client:request_sync("textDocument/completion", position, 30000).result.items
expect("completion in a sentence", function()
  return vim.deep_equal(vim.tbl_map(function(item) return item.label end, items), { "store", "café", "good", "anything" })
end)

expect("semantic tokens", function()
  local token = (vim.lsp.semantic_tokens.get_at_pos(0, 3, position.position.character) or {})[1]
  return token and token.type == "decorator"
end)

go_to(4, "store")
vim.lsp.buf.hover()
expect("hover", function()
  local window = vim.b.lsp_floating_preview
  local text = window and table.concat(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, true), "\n")
  return text and text:find("1 terminal action", 1, true) and text:find("Sells things.", 1, true)
end)

vim.lsp.buf.format({ timeout_ms = 30000 })
expect("formatting", function()
  return line("$") == "start shop"
end)

vim.fn.search("café")
vim.lsp.buf.rename("bistro")
expect("rename across files", function()
  return vim.fn.search("🙂 {bistro}", "n") > 0 and vim.fn.getbufline(vim.fn.bufnr("shops.dsl"), 3)[1] == "object bistro: store"
end)

vim.lsp.buf.definition()
expect("definition", function()
  return vim.fn.expand("%:t") == "shops.dsl" and vim.fn.line(".") == 3
end)
