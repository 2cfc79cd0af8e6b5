#pragma once

#include <json/value.h>

#include <stdexcept>
#include <string>
#include <vector>

namespace demo {

/// A value in a JSON document, which may be absent. One of the wrong type throws, with its path.
class Field {
public:
    Field(const Json::Value& value, std::string path) : value_(&value), path_(std::move(path)) {}

    /// Whether it is present.
    explicit operator bool() const { return !value_->isNull(); }
    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] std::runtime_error error(const std::string& cause) const {
        return std::runtime_error(path_ + ' ' + cause);
    }

    Field operator[](const std::string& name) const {
        require(value_->isObject() || !*this, "an object");
        return {(*value_)[name], path_.empty() ? name : path_ + '.' + name};
    }
    /// An array's elements. One that is absent has none.
    [[nodiscard]] std::vector<Field> items() const {
        require(value_->isArray() || !*this, "an array");
        std::vector<Field> result;
        for (const Json::Value& item : *value_) {
            result.emplace_back(item, path_ + '[' + std::to_string(result.size()) + ']');
        }
        return result;
    }
    /// The element of an array that `index` numbers.
    [[nodiscard]] Field at(const Field& index) const {
        require(value_->isArray() || !*this, "an array");
        const std::size_t i = index.size();
        index.require(i < value_->size(), "the number of one of the " + path_);
        return {(*value_)[static_cast<Json::ArrayIndex>(i)], path_ + '[' + std::to_string(i) + ']'};
    }

    [[nodiscard]] std::size_t size() const {
        require(value_->isUInt(), "a whole number from 0");
        return value_->asUInt();
    }
    [[nodiscard]] std::size_t size(std::size_t absent) const { return *this ? size() : absent; }
    [[nodiscard]] bool flag(bool absent) const {
        require(value_->isBool() || !*this, "true or false");
        return *this ? value_->asBool() : absent;
    }
    [[nodiscard]] double number(double absent) const {
        require(value_->isNumeric() || !*this, "a number");
        return *this ? value_->asDouble() : absent;
    }
    /// Empty if absent.
    [[nodiscard]] std::string text() const {
        require(value_->isString() || !*this, "text");
        return value_->asString();
    }
    /// As many numbers as `absent` has.
    [[nodiscard]] std::vector<double> numbers(std::vector<double> absent) const {
        const std::vector<Field> given = items();
        require(given.size() == absent.size() || !*this,
                std::to_string(absent.size()) + " numbers");
        for (std::size_t i = 0; i < given.size(); ++i) {
            given[i].require(static_cast<bool>(given[i]), "a number");
            absent[i] = given[i].number(0.0);
        }
        return absent;
    }

    void require(bool holds, std::string_view wanted) const {
        if (!holds) {
            throw error((*this ? "must be " : "is missing, and must be ") + std::string(wanted));
        }
    }

private:
    const Json::Value* value_;
    std::string path_;
};

} // namespace demo
