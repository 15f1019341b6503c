#include "daemon/sql/virtual_tables.h"

#include <memory>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "daemon/sql/database.h"

namespace tracectl {
namespace {

std::string DeclarationOf(const TableSchema& schema) {
  const auto declare = [](std::string* out, TableColumn column) {
    constexpr const char* kTypes[] = {"", "INTEGER", "REAL", "TEXT"};
    absl::StrAppend(
        out, NameOfColumn(column), " ",
        column == v1::TableScan::COLUMN_ARGS ? kJsonType : kTypes[TypeOfColumn(column)]);
  };
  return absl::StrCat("CREATE TABLE x(", absl::StrJoin(schema.columns, ", ", declare),
                      ", PRIMARY KEY(", ListOfColumns(schema.key), ")) WITHOUT ROWID");
}

void SetResult(const Datum& datum, sqlite3_context* result) {
  switch (datum.type) {
    case Datum::kNull:
      return;
    case Datum::kInteger:
      return sqlite3_result_int64(result, datum.bits);
    case Datum::kNumber:
      return sqlite3_result_double(result, datum.number());
    case Datum::kText:
      return sqlite3_result_text(result, datum.text.empty() ? "" : datum.text.data(),
                                 datum.text.size(),
                                 datum.lasting ? SQLITE_STATIC : SQLITE_TRANSIENT);
  }
}

}  // namespace

struct VirtualTables::Table : sqlite3_vtab {
  Binding binding;
};

struct VirtualTables::Cursor : sqlite3_vtab_cursor {
  int Begin(const ScanPlan& wanted, std::span<sqlite3_value*> arguments) {
    VirtualTables& owner = *binding.owner;
    rows.reset();
    if (std::exchange(plan, &wanted) != &wanted) {
      scan = wanted.scan();
      owner.status_.Update(owner.complete_(&scan));
      if (!owner.status_.ok()) return SQLITE_INTERRUPT;
    }
    if (!wanted.SetConditions(arguments, &scan)) return SQLITE_OK;
    rows = owner.tables_->Scan(scan);
    return Next();
  }

  int Next() {
    if (rows->Next()) return SQLITE_OK;
    rows.reset();
    VirtualTables& owner = *binding.owner;
    owner.status_.Update(owner.cancellation_.Check());
    owner.status_.Update(owner.tables_->status());
    return owner.status_.ok() ? SQLITE_OK : SQLITE_INTERRUPT;
  }

  Binding binding;
  const ScanPlan* plan = nullptr;
  v1::TableScan scan;
  std::unique_ptr<RowCursor> rows;  // Null at the end.
};

VirtualTables::VirtualTables(Tables* tables, QueryWords words, CompleteScan complete,
                             const Cancellation& cancellation)
    : tables_(tables), words_(words), complete_(std::move(complete)), cancellation_(cancellation) {}

void VirtualTables::AddTo(sqlite3* database) {
  for (const TableSchema& schema : AllTableSchemas()) {
    sqlite3_create_module(database, schema.name, &Module(), &bindings_.emplace_back(this, &schema));
  }
}

// With no xCreate, each table exists under its module's name, and with no xUpdate it is read-only.
const sqlite3_module& VirtualTables::Module() {
  static constexpr sqlite3_module kModule = {
      .xConnect =
          [](sqlite3* database, void* data, int, const char* const*, sqlite3_vtab** table, char**) {
            const Binding& binding = *static_cast<Binding*>(data);
            const int result =
                sqlite3_declare_vtab(database, DeclarationOf(*binding.schema).c_str());
            if (result == SQLITE_OK) *table = new Table{{}, binding};
            return result;
          },
      .xBestIndex =
          [](sqlite3_vtab* table, sqlite3_index_info* info) {
            const auto [owner, schema] = static_cast<Table*>(table)->binding;
            info->idxNum = owner->plans_.size();
            owner->plans_.emplace_back(*schema, owner->words_, info);
            return SQLITE_OK;
          },
      .xDisconnect =
          [](sqlite3_vtab* table) {
            delete static_cast<Table*>(table);
            return SQLITE_OK;
          },
      .xOpen =
          [](sqlite3_vtab* table, sqlite3_vtab_cursor** cursor) {
            *cursor = new Cursor{{}, static_cast<Table*>(table)->binding};
            return SQLITE_OK;
          },
      .xClose =
          [](sqlite3_vtab_cursor* cursor) {
            delete static_cast<Cursor*>(cursor);
            return SQLITE_OK;
          },
      .xFilter =
          [](sqlite3_vtab_cursor* base, int plan, const char*, int count, sqlite3_value** values) {
            Cursor& cursor = *static_cast<Cursor*>(base);
            return cursor.Begin(cursor.binding.owner->plans_[plan], {values, values + count});
          },
      .xNext = [](sqlite3_vtab_cursor* cursor) { return static_cast<Cursor*>(cursor)->Next(); },
      .xEof =
          [](sqlite3_vtab_cursor* cursor) { return static_cast<Cursor*>(cursor)->rows ? 0 : 1; },
      .xColumn =
          [](sqlite3_vtab_cursor* base, sqlite3_context* result, int index) {
            const Cursor& cursor = *static_cast<Cursor*>(base);
            SetResult(cursor.rows->Get(cursor.binding.schema->columns[index]), result);
            return SQLITE_OK;
          }};
  return kModule;
}

}  // namespace tracectl
